#pragma once

#include "array/ndarray.h"

namespace nd {

/// The singular vectors of each matrix's shorter side, as float64 columns [..., k, k]: V, or U for
/// a wide matrix. They come from two-sided Jacobi rotations after a pivoted QR, which is how ND4J
/// and Eigen factor small matrices, and so they have the signs that those give. They have no
/// gradient.
NDArray jacobi_singular_vectors(const NDArray& a);

}  // namespace nd
