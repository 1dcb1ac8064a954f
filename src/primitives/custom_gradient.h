#pragma once

#include "array/ndarray.h"

namespace nd {

/// A view of x that no gradient passes through.
NDArray stop_gradient(const NDArray& x);

/// Runs the host's rule of that number. Given a result's gradient, the result and the inputs, it
/// gives a gradient for each input; null means zeros.
using GradientCallback = Arrays (*)(int64_t rule, const Arrays& values);
void set_gradient_callback(GradientCallback callback);

/// A view of y, which was computed from the inputs out of any tape's sight, whose gradient is the
/// host's rule.
NDArray with_custom_gradient(const NDArray& y, const Arrays& inputs, int64_t rule);

}  // namespace nd
