#pragma once

#include "kernels/decompositions/columns.h"

namespace nd::kernels {

/// Overwrites the n diagonal elements of a normalized symmetric tridiagonal matrix with its
/// eigenvalues, in ascending order, and V with its eigenvectors, unless V has no rows. Returns
/// whether the iteration converged.
bool diagonalize_tridiagonal(double* diagonal, const double* beside, size_t n, Columns v);

}  // namespace nd::kernels
