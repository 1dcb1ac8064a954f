#pragma once

#include <algorithm>

#include "kernels/linalg/gemm.h"
#include "kernels/simd.h"

namespace nd::kernels {

constexpr size_t round_up(size_t count, size_t step) { return (count + step - 1) / step * step; }

/// Copies at most kLimit elements. For so few, a call to memcpy would cost more than the copy.
template <size_t kLimit, class T>
[[gnu::always_inline]] inline void copy_up_to(const T* source, size_t count, T* target) {
  for (size_t i = 0; i < kLimit && i < count; ++i) target[i] = source[i];
}

/// Loads a square of one vector a side, whose rows are `stride` apart, as its columns.
template <class T>
[[gnu::always_inline]] inline void load_transposed(const T* source, ptrdiff_t stride,
                                                   Batch<T> (&columns)[kLanes<T>]) {
  for (size_t i = 0; i < kLanes<T>; ++i) {
    columns[i] = load(source + static_cast<ptrdiff_t>(i) * stride);
  }
  xsimd::transpose(columns, columns + kLanes<T>);
}

/// A vector of a row, from `column` on. Lanes beyond the matrix's width repeat its last element.
template <class T>
[[gnu::always_inline]] inline Batch<T> gather_row(const StridedMatrix<T>& source, size_t row,
                                                  size_t column, size_t width) {
  Vector<T> values{};
  for (size_t lane = 0; lane < kLanes<T>; ++lane)
    values[lane] = *source.at(row, std::min(column + lane, width - 1));
  return as_batch<T>(values);
}

/// Copies `sign` times a depth×width matrix into contiguous rows of kWidth, padded by repeating the
/// last column.
template <size_t kWidth, class T>
[[gnu::noinline]] void pack_strip(const T* first, ptrdiff_t row_stride, ptrdiff_t column_stride,
                                  size_t depth, size_t width, T sign, T* packed) {
  constexpr size_t kStep = kLanes<T>;
  static_assert(kWidth % kStep == 0);
  const StridedMatrix<T> source{first, row_stride, column_stride};
  size_t p = 0;
  if (width == kWidth && source.column_stride == 1) {
    for (; p < depth; ++p) {
      const T* row = source.at(p, 0);
      for (size_t j = 0; j < kWidth; j += kStep) {
        store(packed + p * kWidth + j, load(row + j) * sign);
      }
    }
  } else if (width == kWidth && source.row_stride == 1) {
    for (; p + kStep <= depth; p += kStep) {
      for (size_t j = 0; j < kWidth; j += kStep) {
        Batch<T> rows[kStep];
        load_transposed(source.at(0, j) + p, source.column_stride, rows);
        for (size_t i = 0; i < kStep; ++i) store(packed + (p + i) * kWidth + j, rows[i] * sign);
      }
    }
  }
  for (; p < depth; ++p) {
    for (size_t j = 0; j < kWidth; j += kStep) {
      store(packed + p * kWidth + j, gather_row(source, p, j, width) * sign);
    }
  }
}

}  // namespace nd::kernels
