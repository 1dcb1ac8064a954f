#pragma once

#include "array/ndarray.h"

namespace nd {

/// The factors and the permutation of square float32 or float64 matrices.
Arrays lu(const NDArray& a, DType index_dtype = DType::kInt32, bool allow_singular = false);

/// L, from the factors.
NDArray unit_lower(const NDArray& factors);

}  // namespace nd
