#pragma once

#include <cstddef>

namespace nd::kernels {

/// Whether multiply_few_rows() serves a product of m×k by k×n better than gemm() does.
bool has_few_rows(size_t m, size_t n, size_t k);

/// C = A·B, for such contiguous matrices. B is read once, as it lies, for all rows together.
void multiply_few_rows(size_t m, size_t n, size_t k, const float* a, const float* b, float* c);

}  // namespace nd::kernels
