#pragma once

#include <cstddef>

namespace nd::kernels {

/// A matrix with any strides, in elements: transposed, reversed and broadcast views need no copy.
template <class T>
struct StridedMatrix {
  const T* data;
  ptrdiff_t row_stride;
  ptrdiff_t column_stride;
};

enum class GemmMode { kAssign, kAdd, kSubtract };

/// C = A·B, C += A·B or C -= A·B, for A of m×k and B of k×n. C's rows are `c_stride` apart, and
/// it overlaps neither input. T is float or double.
template <class T>
void gemm(GemmMode mode, size_t m, size_t n, size_t k, StridedMatrix<T> a, StridedMatrix<T> b, T* c,
          size_t c_stride);

}  // namespace nd::kernels
