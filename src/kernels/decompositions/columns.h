#pragma once

#include <cstddef>

#include "core/buffer.h"

namespace nd::kernels {

/// A view of a matrix whose columns are contiguous, since reflections and rotations run along them.
struct Columns {
  double* data = nullptr;
  size_t rows = 0;
  size_t count = 0;
  size_t stride = 0;

  double* operator[](size_t column) const { return data + column * stride; }
  double& operator()(size_t row, size_t column) const { return (*this)[column][row]; }

  /// The part that begins at this element.
  Columns from(size_t row, size_t column) const {
    // An empty part might begin beyond the allocation.
    double* const first = column < count ? (*this)[column] + row : data;
    return {first, rows - row, count - column, stride};
  }
  /// The leading rows and columns.
  Columns corner(size_t height, size_t width) const { return {data, height, width, stride}; }
};

/// Working space, which begins as zeros, or as the identity, with no gap between columns.
class OwnedColumns : public Columns {
 public:
  enum class Start : uint8_t { kZeros, kIdentity };

  OwnedColumns(size_t height, size_t width, Start start = Start::kZeros);

 private:
  Scratch<double> memory_;
};

/// Copy from and to a contiguous matrix in C order: the same one, or its transpose.
void read_matrix(const double* source, Columns target, bool transposed = false);
void write_matrix(Columns source, double* target, bool transposed = false);

/// Copies the elements on and above the diagonal into a target with as many columns.
void copy_upper_triangle(Columns source, Columns target);

}  // namespace nd::kernels
