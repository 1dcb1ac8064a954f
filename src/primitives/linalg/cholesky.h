#pragma once

#include "primitives/linalg/triangular_solve.h"

namespace nd {

/// L with A = L·Lᵀ, or U with A = Uᵀ·U, from that triangle alone of float32 or float64 matrices.
/// One that is not positive definite is an error.
NDArray cholesky(const NDArray& a, Triangle triangle = Triangle::kLower);

}  // namespace nd
