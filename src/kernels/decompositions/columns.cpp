#include "kernels/decompositions/columns.h"

#include <algorithm>

#include "kernels/transpose.h"

namespace nd::kernels {
namespace {

/// Copies `count` vectors of `length` elements, or else writes `length` vectors of `count`.
void copy_vectors(const double* source, size_t source_stride, double* target, size_t target_stride,
                  size_t count, size_t length, bool keep_layout) {
  if (count == 0 || length == 0) return;
  if (!keep_layout) {
    return transpose(reinterpret_cast<const std::byte*>(source), source_stride * sizeof(double),
                     reinterpret_cast<std::byte*>(target), target_stride * sizeof(double),
                     sizeof(double), count, length);
  }
  for (size_t i = 0; i < count; ++i) {
    std::copy_n(source + i * source_stride, length, target + i * target_stride);
  }
}

}  // namespace

OwnedColumns::OwnedColumns(size_t height, size_t width, Start start)
    : Columns{nullptr, height, width, height}, memory_(uint64_t{height} * width) {
  data = memory_.data();
  std::fill_n(data, height * width, 0.0);
  if (start == Start::kZeros) return;
  for (size_t i = 0; i < std::min(height, width); ++i) (*this)(i, i) = 1;
}

void read_matrix(const double* source, Columns target, bool transposed) {
  const size_t rows = transposed ? target.count : target.rows;
  const size_t length = transposed ? target.rows : target.count;
  copy_vectors(source, length, target.data, target.stride, rows, length, transposed);
}

void write_matrix(Columns source, double* target, bool transposed) {
  copy_vectors(source.data, source.stride, target, transposed ? source.rows : source.count,
               source.count, source.rows, transposed);
}

void copy_upper_triangle(Columns source, Columns target) {
  for (size_t j = 0; j < source.count; ++j) {
    std::copy_n(source[j], std::min(j + 1, target.rows), target[j]);
  }
}

}  // namespace nd::kernels
