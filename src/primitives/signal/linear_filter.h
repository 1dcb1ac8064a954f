#pragma once

#include "array/ndarray.h"

namespace nd {

/// Filters float64 x along its last axis by the transfer function b / a, where a[0] is 1. Gives the
/// output, followed along that axis by the last state, which is one shorter than the longer of b
/// and a. The first state broadcasts to that; null means zeros.
NDArray linear_filter(const NDArray& b, const NDArray& a, const NDArray& x,
                      const NDArray& state = {});

}  // namespace nd
