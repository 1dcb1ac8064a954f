#pragma once

#include "primitives/reduce/axes.h"

// These take float32 or float64.
namespace nd {

/// The greatest of values that are not negative, or 0 if there are none.
NDArray max_or_zero(const NDArray& x, const Dims& axes, bool keepdims);

/// NumPy's vector norm of any order, over the axes taken together. No power overflows or
/// underflows on the way. At zero, the gradient is zero.
NDArray vector_norm(const NDArray& x, double order, const Axes& axes, bool keepdims);

}  // namespace nd
