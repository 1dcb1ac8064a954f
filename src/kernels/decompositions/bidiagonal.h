#pragma once

#include "kernels/decompositions/columns.h"

namespace nd::kernels {

/// Overwrites the n diagonal elements of a normalized upper bidiagonal matrix with its singular
/// values, in descending order, and multiplies U and V on the right by its singular vectors.
/// `above` is used up. Returns whether the iteration converged.
///
/// This is the QR iteration of Demmel and Kahan, "Accurate singular values of bidiagonal matrices".
/// Eigen 5.0.1's BDCSVD cannot stand in: it gives wrong factors for many matrices of ones.
bool diagonalize_bidiagonal(double* diagonal, double* above, size_t n, Columns u, Columns v);

}  // namespace nd::kernels
