#pragma once

#include "array/ndarray.h"

// Matrices may have any dtype, and all results are float64. Complex ones give complex128 vectors,
// and Hermitian takes the place of symmetric.
namespace nd {

/// Q and R. Q is square if `complete`.
Arrays qr(const NDArray& a, bool complete);

/// U, the singular values in descending order, and Vh. U and Vh are square if `full`.
Arrays svd(const NDArray& a, bool full);
NDArray svdvals(const NDArray& a);

/// The eigenvalues in ascending order, and the eigenvectors as columns, of the symmetric matrices
/// that have a's lower or upper triangle.
Arrays eigh(const NDArray& a, bool lower);
NDArray eigvalsh(const NDArray& a, bool lower);

}  // namespace nd
