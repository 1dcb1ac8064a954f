#pragma once

#include "array/ndarray.h"

namespace nd {

// These take float32 or float64, the same for all arguments. A singular matrix is an error.

/// X such that A·X = B, for A of [..., n, n] and B of [..., n, k]. Batches broadcast.
NDArray solve(const NDArray& a, const NDArray& b);

NDArray inverse(const NDArray& a);

}  // namespace nd
