#include "kernels/linalg/gemm_packed.h"

#include <algorithm>

#include "kernels/linalg/gemm_tile.h"
#include "kernels/linalg/long_sum.h"
#include "kernels/linalg/pack.h"
#include "kernels/parallel.h"

namespace nd::kernels {
namespace {

constexpr size_t kBlockBytes = 512 * 1024;
/// The rows and columns of C that are summed together over a very long depth.
constexpr size_t kLongPanel = 192;
static_assert(kLongPanel % kTileRows == 0 && kLongPanel % kTileColumns<float> == 0);

/// A tile that overhangs C is computed in a copy.
template <class T>
[[gnu::noinline]] void multiply_edge_tile(GemmMode mode, size_t rows, size_t columns, size_t depth,
                                          const T* a, const T* b, T* c, size_t c_stride,
                                          const TileEpilogue<T>* finish, size_t column) {
  constexpr size_t kColumns = kTileColumns<T>;
  T copy[kTileRows * kColumns] = {};
  if (mode != GemmMode::kAssign) {
    for (size_t i = 0; i < rows; ++i)
      copy_up_to<kColumns>(c + i * c_stride, columns, copy + i * kColumns);
  }
  multiply_tiles(mode, 1, depth, a, b, copy, kColumns, finish, column);
  for (size_t i = 0; i < rows; ++i)
    copy_up_to<kColumns>(copy + i * kColumns, columns, c + i * c_stride);
}

/// All of A's rows times one packed block of B. Walking along C's rows suits the prefetcher, and
/// lets each strip of A be packed just before its only use.
template <class T>
void multiply_block(GemmMode mode, size_t m, size_t width, size_t depth, const StridedMatrix<T>& a,
                    const T* packed_b, T* c, size_t c_stride, const TileEpilogue<T>* finish,
                    size_t column) {
  constexpr size_t kColumns = kTileColumns<T>;
  alignas(16) T packed_a[kTileRows * kBlockDepth];
  const T sign = mode == GemmMode::kAssign || mode == GemmMode::kAdd ? 1 : -1;
  for (size_t i = 0; i < m; i += kTileRows) {
    const size_t rows = std::min(kTileRows, m - i);
    const size_t whole_tiles = rows == kTileRows ? width / kColumns : 0;
    T* const c_row = c + i * c_stride;
    pack_strip<kTileRows>(a.at(i, 0), a.column_stride, a.row_stride, depth, rows, sign, packed_a);
    multiply_tiles(mode, whole_tiles, depth, packed_a, packed_b, c_row, c_stride, finish, column);
    for (size_t j = whole_tiles * kColumns; j < width; j += kColumns) {
      multiply_edge_tile(mode, rows, std::min(kColumns, width - j), depth, packed_a,
                         packed_b + j * depth, c_row + j, c_stride, finish, column + j);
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

}  // namespace

template <class T>
size_t packed_size(size_t k, size_t n) {
  return k * round_up(n, kTileColumns<T>);
}

template <class T>
void pack_weights(size_t k, size_t n, const StridedMatrix<T>& b, T* packed) {
  const size_t block_depth = even_part(k, kBlockDepth);
  for (size_t p = 0; p < k; p += block_depth) {
    pack_block(b.from(p, 0), std::min(block_depth, k - p), n, packed + packed_size<T>(p, n));
  }
}

template <class T>
void gemm_packed(GemmMode mode, size_t m, size_t n, size_t k, const StridedMatrix<T>& a,
                 const Weights<T>& b, T* c, size_t c_stride, const TileEpilogue<T>* finish) {
  const size_t block_depth = even_part(k, kBlockDepth);
  const auto multiply_panel = [&](size_t row, size_t rows, size_t column, size_t columns) {
    const size_t block_width =
        round_up(even_part(columns, kBlockBytes / sizeof(T) / block_depth), kTileColumns<T>);
    const Workspace space(b.packed ? 0 : block_depth * block_width * sizeof(T));
    LongSum sum(c + row * c_stride + column, rows, columns, c_stride);
    for (size_t p = 0, depth = 0; p < k; p += depth) {
      depth = std::min(block_depth, k - p);
      sum.before_term(p + depth == k);
      for (size_t j = column, end = column + columns; j < end; j += block_width) {
        const size_t width = std::min(block_width, end - j);
        if (!b.packed) pack_block(b.matrix.from(p, j), depth, width, space.as<T>());
        multiply_block(p > 0 && mode == GemmMode::kAssign ? GemmMode::kAdd : mode, rows, width,
                       depth, a.from(row, p),
                       b.packed ? b.packed + packed_size<T>(p, n) + j * depth : space.as<T>(),
                       c + row * c_stride + j, c_stride, p + depth == k ? finish : nullptr, j);
      }
    }
  };
  // The totals of a long sum must fit in a task's working space, beside a packed block.
  const bool is_long = sizeof(T) == 4 && k > LongSum::kRun * block_depth;
  const size_t panel = is_long ? kLongPanel : std::max(m, n);
  const auto multiply_part = [&](size_t row, size_t rows, size_t column, size_t columns) {
    for (size_t i = 0; i < rows; i += panel) {
      for (size_t j = 0; j < columns; j += panel) {
        multiply_panel(row + i, std::min(panel, rows - i), column + j,
                       std::min(panel, columns - j));
      }
    }
  };
  // Every part reads all of the factor that is not split, so that should be the smaller. But A is
  // packed anew for each block of B anyway, so whole blocks are shared out at no cost.
  const bool has_blocks = !b.packed && n * block_depth * sizeof(T) >= thread_count() * kBlockBytes;
  const double cycles = static_cast<double>(k + 4) / (2 * kLanes<T>);
  if (m >= n && !has_blocks) {
    split(m, kTileRows, cycles * n, [&](size_t i, size_t rows) { multiply_part(i, rows, 0, n); });
  } else {
    split(n, (has_blocks ? 8 : 2) * kTileColumns<T>, cycles * m,
          [&](size_t j, size_t columns) { multiply_part(0, m, j, columns); });
  }
}

template size_t packed_size<float>(size_t, size_t);
template size_t packed_size<double>(size_t, size_t);
template void pack_weights(size_t, size_t, const StridedMatrix<float>&, float*);
template void pack_weights(size_t, size_t, const StridedMatrix<double>&, double*);
template void gemm_packed(GemmMode, size_t, size_t, size_t, const StridedMatrix<float>&,
                          const Weights<float>&, float*, size_t, const TileEpilogue<float>*);
template void gemm_packed(GemmMode, size_t, size_t, size_t, const StridedMatrix<double>&,
                          const Weights<double>&, double*, size_t, const TileEpilogue<double>*);

}  // namespace nd::kernels
