#pragma once

#include "array/ndarray.h"

namespace nd {

/// A view of x that no gradient passes through.
NDArray stop_gradient(const NDArray& x);

/// Runs the host's function of that number. A gradient rule is given a result's gradient, the
/// result and the inputs, and gives a gradient for each input; null means zeros.
using HostCallback = Arrays (*)(int64_t function, const Arrays& values);
void set_host_callback(HostCallback callback);
Arrays call_host(int64_t function, const Arrays& values);

/// A view of y, which was computed from the inputs out of any tape's sight, whose gradient is the
/// host's rule.
NDArray with_custom_gradient(const NDArray& y, const Arrays& inputs, int64_t rule);

}  // namespace nd
