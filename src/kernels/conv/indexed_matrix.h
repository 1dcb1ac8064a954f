#pragma once

#include <cstddef>
#include <cstdint>

namespace nd::kernels {

/// Where each row, or each column, of a matrix lies.
struct Offsets {
  const uint32_t* bytes;
  size_t count;
  size_t run;  // they come in runs of this many adjacent elements
};

/// A matrix whose element (i, j) is at data + rows[i] + columns[j]. With a row for each window of
/// an image and a column for each tap, it is im2col's matrix without the copy.
struct IndexedMatrix {
  const std::byte* data;
  Offsets rows;
  Offsets columns;

  IndexedMatrix transposed() const { return {data, columns, rows}; }
};

/// Where a product goes: each row of `c` becomes that of `start` plus the product's. `start` is `c`
/// itself, or one row with a stride of 0.
template <class T>
struct Destination {
  T* c;
  size_t c_stride;
  const T* start;
  size_t start_stride;

  Destination from(size_t row, size_t column) const {
    return {c + row * c_stride + column, c_stride, start + row * start_stride + column,
            start_stride};
  }
  Destination accumulating() const { return {c, c_stride, c, c_stride}; }
  void put(size_t row, size_t column, T product) const {
    c[row * c_stride + column] = start[row * start_stride + column] + product;
  }
};

/// A·B, for B of n columns whose rows are `b_stride` apart. A is not empty.
template <class T>
void multiply_indexed(const IndexedMatrix& a, const T* b, size_t b_stride, size_t n,
                      Destination<T> out);

/// A product for each of n channels: each element of A begins n adjacent values, and the j-th of
/// them meets only column j of the contiguous B.
template <class T>
void multiply_by_channel(const IndexedMatrix& a, const T* b, size_t n, Destination<T> out);

}  // namespace nd::kernels
