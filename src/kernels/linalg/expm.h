#pragma once

#include <cstddef>

namespace nd::kernels {

/// The exponentials of `batch` contiguous n×n matrices, by the scaling and squaring of Al-Mohy and
/// Higham (2009). Unless it is diagonal, a matrix whose 1-norm is not finite gives NaN throughout.
void expm(const double* input, size_t batch, size_t n, double* output);

}  // namespace nd::kernels
