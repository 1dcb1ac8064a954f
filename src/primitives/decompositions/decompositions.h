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

/// The complex eigenvalues of any square matrices, and their eigenvectors as columns of length 1.
Arrays eig(const NDArray& a);
NDArray eigvals(const NDArray& a);

/// T and Z of A = Z·T·Zᴴ. A real T has a 2×2 block for each pair of complex eigenvalues.
Arrays schur(const NDArray& a, bool as_complex);

/// The principal square root and logarithm. That of a real matrix must be real.
NDArray sqrtm(const NDArray& a);
NDArray logm(const NDArray& a);

}  // namespace nd
