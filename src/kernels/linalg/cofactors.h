#pragma once

#include <cstddef>

namespace nd::kernels {

/// Writes the cofactors of a contiguous n×n matrix that is singular, and destroys the matrix.
void singular_cofactors(double* matrix, size_t n, double* cofactors);

}  // namespace nd::kernels
