#include "kernels/linalg/gemm_packed.h"

#include <algorithm>

#include "core/buffer.h"
#include "kernels/linalg/gemm_tile.h"
#include "kernels/linalg/pack.h"

namespace nd::kernels {
namespace {

/// A strip of A of this depth stays in the L1 cache while a block of B streams past it from L2.
constexpr size_t kBlockDepth = 256;
constexpr size_t kBlockBytes = 512 * 1024;

/// A tile that overhangs C is computed in a copy.
template <class T>
[[gnu::noinline]] void multiply_edge_tile(GemmMode mode, size_t rows, size_t columns, size_t depth,
                                          const T* a, const T* b, T* c, size_t c_stride) {
  constexpr size_t kColumns = kTileColumns<T>;
  T copy[kTileRows * kColumns] = {};
  if (mode != GemmMode::kAssign) {
    for (size_t i = 0; i < rows; ++i)
      copy_up_to<kColumns>(c + i * c_stride, columns, copy + i * kColumns);
  }
  multiply_tiles(mode, 1, depth, a, b, copy, kColumns);
  for (size_t i = 0; i < rows; ++i)
    copy_up_to<kColumns>(copy + i * kColumns, columns, c + i * c_stride);
}

/// All of A's rows times one packed block of B. Walking along C's rows suits the prefetcher, and
/// lets each strip of A be packed just before its only use.
template <class T>
void multiply_block(GemmMode mode, size_t m, size_t width, size_t depth, const StridedMatrix<T>& a,
                    const T* packed_b, T* c, size_t c_stride) {
  constexpr size_t kColumns = kTileColumns<T>;
  alignas(16) T packed_a[kTileRows * kBlockDepth];
  const T sign = mode == GemmMode::kAssign || mode == GemmMode::kAdd ? 1 : -1;
  for (size_t i = 0; i < m; i += kTileRows) {
    const size_t rows = std::min(kTileRows, m - i);
    const size_t whole_tiles = rows == kTileRows ? width / kColumns : 0;
    T* const c_row = c + i * c_stride;
    pack_strip<kTileRows>(a.at(i, 0), a.column_stride, a.row_stride, depth, rows, sign, packed_a);
    multiply_tiles(mode, whole_tiles, depth, packed_a, packed_b, c_row, c_stride);
    for (size_t j = whole_tiles * kColumns; j < width; j += kColumns) {
      multiply_edge_tile(mode, rows, std::min(kColumns, width - j), depth, packed_a,
                         packed_b + j * depth, c_row + j, c_stride);
    }
  }
}

/// Packs kRows contiguous rows into whole strips. Going along the rows fetches each cache line
/// once.
template <size_t kRows, class T>
[[gnu::noinline]] void pack_rows(const T* first, ptrdiff_t stride, size_t depth, size_t width,
                                 T* packed) {
  constexpr size_t kColumns = kTileColumns<T>;
  const StridedMatrix<T> rows{first, stride, 1};
  for (size_t j = 0; j < width; j += kColumns, packed += depth * kColumns) {
    for (size_t p = 0; p < kRows; ++p) {
      for (size_t v = 0; v < kColumns; v += kLanes<T>)
        store(packed + p * kColumns + v, load(rows.at(p, j + v)));
    }
  }
}

template <class T>
void pack_block(const StridedMatrix<T>& b, size_t depth, size_t width, T* packed) {
  constexpr size_t kColumns = kTileColumns<T>;
  constexpr size_t kBand = 4;
  size_t j = 0;
  if (b.column_stride == 1) {
    j = width / kColumns * kColumns;
    size_t p = 0;
    for (; p + kBand <= depth; p += kBand)
      pack_rows<kBand>(b.at(p, 0), b.row_stride, depth, j, packed + p * kColumns);
    for (; p < depth; ++p) pack_rows<1>(b.at(p, 0), b.row_stride, depth, j, packed + p * kColumns);
  }
  for (; j < width; j += kColumns) {
    pack_strip<kColumns>(b.at(0, j), b.row_stride, b.column_stride, depth,
                         std::min(kColumns, width - j), T{1}, packed + j * depth);
  }
}

/// The size of the fewest equal parts of at most `limit`, so that no sliver is left over.
size_t even_part(size_t total, size_t limit) { return (total - 1) / ((total - 1) / limit + 1) + 1; }

}  // namespace

template <class T>
void gemm_packed(GemmMode mode, size_t m, size_t n, size_t k, const StridedMatrix<T>& a,
                 const StridedMatrix<T>& b, T* c, size_t c_stride) {
  const size_t block_depth = even_part(k, kBlockDepth);
  const size_t block_width =
      round_up(even_part(n, kBlockBytes / sizeof(T) / block_depth), kTileColumns<T>);
  const Scratch<T> packed_b(block_depth * block_width);
  for (size_t p = 0, depth = 0; p < k; p += depth) {
    depth = std::min(block_depth, k - p);
    for (size_t j = 0; j < n; j += block_width) {
      const size_t width = std::min(block_width, n - j);
      pack_block(b.from(p, j), depth, width, packed_b.data());
      multiply_block(mode, m, width, depth, a.from(0, p), packed_b.data(), c + j, c_stride);
    }
    if (mode == GemmMode::kAssign) mode = GemmMode::kAdd;
  }
}

template void gemm_packed(GemmMode, size_t, size_t, size_t, const StridedMatrix<float>&,
                          const StridedMatrix<float>&, float*, size_t);
template void gemm_packed(GemmMode, size_t, size_t, size_t, const StridedMatrix<double>&,
                          const StridedMatrix<double>&, double*, size_t);

}  // namespace nd::kernels
