#include "core/buffer.h"
#include "kernels/conv/indexed_matrix.h"
#include "kernels/conv/row_group.h"
#include "kernels/linalg/gemm_packed.h"
#include "kernels/linalg/pack.h"

namespace nd::kernels {
namespace {

template <class T>
[[gnu::noinline]] void put_edge_tile(const T* sums, size_t rows, size_t width,
                                     const Destination<T>& out) {
  for (size_t i = 0; i < rows; ++i) {
#pragma clang loop unroll(disable) vectorize(disable)
    for (size_t j = 0; j < width; ++j) out.put(i, j, sums[i * kTileColumns<T> + j]);
  }
}

/// The GEMM's register tile, fed straight from the image, down one packed strip of B.
template <class T>
[[gnu::noinline]] void multiply_strip(const IndexedMatrix& a, const T* strip, size_t width,
                                      const Destination<T>& out) {
  constexpr size_t kColumns = kTileColumns<T>;
  const uint32_t* const end = a.columns.bytes + a.columns.count;
  for (size_t first = 0; first < a.rows.count; first += kTileRows) {
    const RowGroup<T> rows(a, first);
    Tile<T> tile(GemmMode::kAssign, nullptr, 0);
    const T* b = strip;
#pragma clang loop unroll(disable)
    for (const uint32_t* offset = a.columns.bytes; offset != end; ++offset, b += kColumns) {
      T column[kTileRows];
      for (size_t i = 0; i < kTileRows; ++i) column[i] = *rows.at(i, *offset);
      tile.add_product(column, b);
    }
    if (rows.count < kTileRows || width < kColumns) {
      T sums[kTileRows * kColumns];
      tile.write(GemmMode::kAssign, nullptr, sums, kColumns);
      put_edge_tile(sums, rows.count, width, out.from(first, 0));
      continue;
    }
    tile.write(out.adds ? GemmMode::kAdd : GemmMode::kAssign,
               out.finish.bias ? &out.finish : nullptr, out.c + first * out.c_stride, out.c_stride);
  }
}

/// A times one column, with vectors along A's rows.
template <class T>
[[gnu::noinline]] void dot_rows(const IndexedMatrix& a, const T* b, const Destination<T>& out) {
  for (size_t first = 0; first < a.rows.count; first += kTileRows) {
    const RowGroup<T> rows(a, first);
    Batch<T> sums[kTileRows] = {};
#pragma clang loop unroll(disable)
    for (size_t p = 0; p < a.columns.count; p += kLanes<T>) {
      for (size_t i = 0; i < kTileRows; ++i) {
        sums[i] = multiply_add(load(rows.at(i, a.columns.bytes[p])), load(b + p), sums[i]);
      }
    }
    for (size_t i = 0; i < kTileRows; ++i) {
      if (i < rows.count) out.put(first + i, 0, xsimd::reduce_add(sums[i]));
    }
  }
}

/// A run of at least a vector of adjacent rows times one column, with vectors down A's columns.
template <class T>
[[gnu::noinline]] void weigh_columns(const std::byte* rows, size_t count, const Offsets& columns,
                                     const T* b, T* products) {
  constexpr size_t kVectors = 4;
  for (size_t first = 0; first < count; first += kVectors * kLanes<T>) {
    size_t starts[kVectors];
    for (size_t v = 0; v < kVectors; ++v) {
      starts[v] = std::min(first + v * kLanes<T>, count - kLanes<T>);
    }
    Batch<T> sums[kVectors] = {};
#pragma clang loop unroll(disable)
    for (size_t p = 0; p < columns.count; ++p) {
      const T* column = reinterpret_cast<const T*>(rows + columns.bytes[p]);
      for (size_t v = 0; v < kVectors; ++v) {
        sums[v] = multiply_add(load(column + starts[v]), Batch<T>(b[p]), sums[v]);
      }
    }
    for (size_t v = 0; v < kVectors; ++v) store(products + starts[v], sums[v]);
  }
}

/// B has too few columns to fill a vector, so vectors come from A. False if A has none to give.
template <class T>
bool multiply_thin(const IndexedMatrix& a, const T* b, size_t b_stride, size_t n,
                   const Destination<T>& out) {
  const bool along_rows = a.columns.run % kLanes<T> == 0;
  const size_t run = a.rows.run;
  if (!along_rows && run < 2 * kLanes<T>) return false;
  const Scratch<T> column(std::min(a.columns.count, kUnpackedDepth) + run);
  T* const products = column.data() + std::min(a.columns.count, kUnpackedDepth);
  const auto multiply = [&](const IndexedMatrix& block, size_t start, const Destination<T>& part) {
    for (size_t j = 0; j < n; ++j) {
#pragma clang loop unroll(disable) vectorize(disable)
      for (size_t p = 0; p < block.columns.count; ++p) column[p] = b[(start + p) * b_stride + j];
      if (along_rows) {
        dot_rows(block, column.data(), part.from(0, j));
        continue;
      }
      for (size_t first = 0; first < a.rows.count; first += run) {
        weigh_columns(a.data + a.rows.bytes[first], run, block.columns, column.data(), products);
#pragma clang loop unroll(disable) vectorize(disable)
        for (size_t i = 0; i < run; ++i) part.put(first + i, j, products[i]);
      }
    }
  };
  for_each_block(a, kUnpackedDepth, n, out, multiply);
  return true;
}

}  // namespace

template <class T>
void multiply_indexed(const IndexedMatrix& a, const Weights<T>& b, size_t n,
                      const Destination<T>& out) {
  const ptrdiff_t b_stride = b.matrix.row_stride;
  if (n < kMinIndexedColumns<T> && multiply_thin(a, b.matrix.data, b_stride, n, out)) return;
  constexpr size_t kColumns = kTileColumns<T>;
  alignas(16) T space[kBlockDepth * kColumns];
  const T* const packed =
      !b.packed && n == kColumns && b_stride == kColumns ? b.matrix.data : b.packed;
  const auto multiply = [&](const IndexedMatrix& block, size_t p, const Destination<T>& part) {
    const size_t depth = block.columns.count;
    for (size_t j = 0; j < n; j += kColumns) {
      const size_t width = std::min(kColumns, n - j);
      if (!packed) pack_strip<kColumns>(b.matrix.at(p, j), b_stride, 1, depth, width, T{1}, space);
      multiply_strip(block, packed ? packed + packed_size<T>(p, n) + j * depth : space, width,
                     part.from(0, j));
    }
  };
  for_each_block(a, even_part(a.columns.count, kBlockDepth), n, out, multiply);
}

template void multiply_indexed(const IndexedMatrix&, const Weights<float>&, size_t,
                               const Destination<float>&);
template void multiply_indexed(const IndexedMatrix&, const Weights<double>&, size_t,
                               const Destination<double>&);

}  // namespace nd::kernels
