#pragma once

#include "kernels/linalg/matrix_run.h"

namespace nd::kernels {

/// C = A·B for `count` pairs of m×k and k×n matrices, into contiguous results. T is float or
/// double, or uint32_t or uint64_t, which wrap and need A's rows and B's columns to be contiguous.
template <class T>
void multiply_run(size_t count, size_t m, size_t n, size_t k, const MatrixRun<T>& a,
                  const MatrixRun<T>& b, T* c);

}  // namespace nd::kernels
