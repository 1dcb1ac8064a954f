#pragma once

#include <cstddef>

namespace nd::kernels {

/// A matrix with any strides, in elements: transposed, reversed and broadcast views need no copy.
template <class T>
struct StridedMatrix {
  const T* data;
  ptrdiff_t row_stride;
  ptrdiff_t column_stride;

  const T* at(size_t row, size_t column) const {
    return data + static_cast<ptrdiff_t>(row) * row_stride +
           static_cast<ptrdiff_t>(column) * column_stride;
  }
  /// The part that begins at this element.
  StridedMatrix from(size_t row, size_t column) const {
    return {at(row, column), row_stride, column_stride};
  }
  StridedMatrix transposed() const { return {data, column_stride, row_stride}; }
  /// An n×n matrix read backwards, which makes an upper triangle a lower one.
  StridedMatrix reversed(size_t n) const { return {at(n - 1, n - 1), -row_stride, -column_stride}; }
};

enum class GemmMode {
  kAssign,
  kAdd,
  kSubtract,
  /// Subtracts the k products from C one by one, so it rounds exactly as plain elimination does,
  /// however the work is blocked. The other modes sum in blocks, which is more accurate.
  kSubtractInOrder,
};

/// C = A·B, C += A·B or C -= A·B, for A of m×k and B of k×n. C's rows are `c_stride` apart, and
/// it overlaps neither input. T is float or double.
template <class T>
void gemm(GemmMode mode, size_t m, size_t n, size_t k, StridedMatrix<T> a, StridedMatrix<T> b, T* c,
          size_t c_stride);

}  // namespace nd::kernels
