#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "kernels/linalg/layer.h"
#include "kernels/linalg/long_sum.h"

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

/// Where a product goes: into `c`, or added to it, and then finished if there is a bias.
template <class T>
struct Destination {
  T* c;
  size_t c_stride;
  bool adds;
  TileEpilogue<T> finish{};

  Destination from(size_t row, size_t column) const {
    return {c + row * c_stride + column, c_stride, adds,
            finish.bias ? finish.from(column) : finish};
  }
  void put(size_t row, size_t column, T product) const {
    T& place = c[row * c_stride + column];
    if (adds) product += place;
    place = finish.bias ? finish.of(product, column) : product;
  }
};

/// The depth that a kernel without packed weights sums in one go: whole vectors, and few enough for
/// float32.
inline constexpr size_t kUnpackedDepth = 512;

/// Calls `multiply(block, first_column, destination)` for each block of A's columns, with
/// destinations that add up the products, of n columns, and finish the last.
template <class T, class Multiply>
void for_each_block(const IndexedMatrix& a, size_t block_depth, size_t n, const Destination<T>& out,
                    Multiply multiply) {
  const size_t k = a.columns.count;
  LongSum sum(out.c, a.rows.count, n, out.c_stride);
  for (size_t p = 0; p < k; p += block_depth) {
    const size_t depth = std::min(block_depth, k - p);
    const bool is_last = p + depth == k;
    sum.before_term(is_last);
    multiply(IndexedMatrix{a.data, a.rows, {a.columns.bytes + p, depth, 1}}, p,
             Destination<T>{out.c, out.c_stride, out.adds || p > 0,
                            is_last ? out.finish : TileEpilogue<T>{}});
  }
}

/// A·B, for B of n adjacent columns. A is not empty. With fewer than kMinIndexedColumns, B must
/// not be packed and the call is not for a task.
template <class T>
void multiply_indexed(const IndexedMatrix& a, const Weights<T>& b, size_t n,
                      const Destination<T>& out);

template <class T>
inline constexpr size_t kMinIndexedColumns = 16 / sizeof(T);

/// A product for each of n channels: each element of A begins n adjacent values, and the j-th of
/// them meets only column j of the contiguous B.
template <class T>
void multiply_by_channel(const IndexedMatrix& a, const T* b, size_t n, const Destination<T>& out);

}  // namespace nd::kernels
