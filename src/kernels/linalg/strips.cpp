#include "kernels/linalg/strips.h"

#include <algorithm>

#include "kernels/linalg/gemm_packed.h"
#include "kernels/linalg/gemm_tile.h"
#include "kernels/narrow/transposed.h"
#include "kernels/parallel.h"

namespace nd::kernels {
namespace {

constexpr size_t kColumns = kTileColumns<float>;
/// Memory gives several strips that lie far apart faster than it gives one.
constexpr size_t kStreams = 4;

struct StripRow {
  float values[kColumns];
};

/// Follows each cycle of the permutation, with a bit for each item that has moved.
[[gnu::always_inline]] inline void transpose(size_t rows, size_t columns, StripRow* items,
                                             uint8_t* moved) {
  const size_t count = rows * columns;
  std::memset(moved, 0, count / 8 + 1);
  for (size_t start = 0; start < count; ++start) {
    if ((moved[start / 8] >> start % 8 & 1) != 0) continue;
    StripRow held = items[start];
    size_t i = start;
    do {
      i = i % columns * rows + i / columns;
      std::swap(held, items[i]);
      moved[i / 8] |= 1 << i % 8;
    } while (i != start);
  }
}

/// It calls nothing, so an overflow of the engine's stack cannot leave it halfway.
[[gnu::noinline]] void rearrange(size_t k, size_t n, float* b, float* spare, uint8_t* moved,
                                 bool& is_packed) {
  const size_t rest = n % kColumns;
  const size_t whole = n - rest;
  const auto move = [](float* to, const float* from, size_t count) __attribute__((always_inline)) {
    std::memmove(to, from, count * sizeof(float));
  };
  if (!is_packed && rest > 0) {
#pragma clang loop unroll(disable)
    for (size_t p = 0; p < k; ++p) {
      move(spare + p * rest, b + p * n + whole, rest);
      move(b + p * whole, b + p * n, whole);
    }
    move(b + k * whole, spare, k * rest);
  }
  const size_t block_depth = even_part(k, kBlockDepth);
  for (size_t p = 0; p < k; p += block_depth) {
    const size_t depth = std::min(block_depth, k - p);
    const size_t strips = whole / kColumns;
    transpose(is_packed ? strips : depth, is_packed ? depth : strips,
              reinterpret_cast<StripRow*>(b + p * whole), moved);
  }
  if (is_packed && rest > 0) {
    move(spare, b + k * whole, k * rest);
#pragma clang loop unroll(disable)
    for (size_t p = k; p-- > 0;) {
      move(b + p * n, b + p * whole, whole);
      move(b + p * n + whole, spare + p * rest, rest);
    }
  }
  is_packed = !is_packed;
}

/// Adds some rows of A times `steps` rows of some strips to C. A strip may be named twice.
template <size_t kRows>
[[gnu::noinline]] void add_strips(size_t steps, size_t depth, const StridedMatrix<float>& a,
                                  const float* block, const size_t* columns, float* c,
                                  size_t c_stride) {
  constexpr size_t kVectors = kStreams / kRows * kTileVectors;
  const auto column = [&](size_t v) { return columns[v / kTileVectors]; };
  const auto lane = [](size_t v) { return v % kTileVectors * kLanes<float>; };
  const float* strips[kVectors];
  Batch<float> sums[kRows][kVectors];
  for (size_t v = 0; v < kVectors; ++v) {
    strips[v] = block + column(v) * depth;
    for (auto& row : sums) row[v] = 0.0F;
  }
  const auto [first, row_stride, column_stride] = a;
  const float* x = first;
#pragma clang loop unroll(disable)
  for (size_t p = 0; p != steps * kColumns; p += kColumns, x += column_stride) {
    for (size_t v = 0; v < kVectors; ++v) {
      const Batch<float> weights = load(strips[v] + p + lane(v));
      for (size_t i = 0; i < kRows; ++i) {
        const Batch<float> factor(x[static_cast<ptrdiff_t>(i) * row_stride]);
        sums[i][v] = multiply_add(factor, weights, sums[i][v]);
      }
    }
  }
  for (size_t i = 0; i < kRows; ++i, c += c_stride) {
    for (size_t v = 0; v < kVectors; ++v) sums[i][v] += load(c + column(v) + lane(v));
    for (size_t v = 0; v < kVectors; ++v) store(c + column(v) + lane(v), sums[i][v]);
  }
}

void multiply_few_rows(size_t m, size_t whole, size_t k, const StridedMatrix<float>& a,
                       const float* b, float* c, size_t n) {
  std::fill_n(c, m * n, 0.0F);
  const size_t block_depth = even_part(k, kBlockDepth);
  // Rows take short turns, so that memory does not idle while the later ones read the cache.
  const size_t turn = m == 1 ? kBlockDepth : 32;
  split(whole / kColumns, kStreams, 2.0 * k, [&](size_t first, size_t count) {
    const size_t gap = (count + kStreams - 1) / kStreams;
    for (size_t p = 0; p < k; p += block_depth) {
      const size_t depth = std::min(block_depth, k - p);
      const float* const block = b + p * whole;
      for (size_t strip = 0; strip < gap; ++strip) {
        // A stream that has ended repeats the one before it.
        size_t columns[kStreams];
        for (size_t s = 0, next = strip; s < kStreams; ++s, next += gap) {
          columns[s] = s == 0 || next < count ? (first + next) * kColumns : columns[s - 1];
        }
        for (size_t q = 0; q < depth; q += turn) {
          const size_t steps = std::min(turn, depth - q);
          const float* const part = block + q * kColumns;
          if (m % 2 == 1) add_strips<1>(steps, depth, a.from(0, p + q), part, columns, c, n);
#pragma clang loop unroll(disable)
          for (size_t i = m % 2; i < m; i += 2) {
            const StridedMatrix<float> rows = a.from(i, p + q);
            add_strips<2>(steps, depth, rows, part, columns, c + i * n, n);
            if (columns[2] == columns[1]) continue;
            add_strips<2>(steps, depth, rows, part, columns + 2, c + i * n, n);
          }
        }
      }
    }
  });
}

}  // namespace

bool suits_strips(size_t k, size_t n) { return n >= 64 && k <= 16384 && k * n >= 65536; }

void toggle_strips(size_t k, size_t n, float* b, bool& is_packed) {
  const Scratch<float> spare(k * (n % kColumns));
  const Scratch<uint8_t> moved(std::min(k, kBlockDepth) * (n / kColumns) / 8 + 1);
  rearrange(k, n, b, spare.data(), moved.data(), is_packed);
}

void multiply_strips(size_t m, size_t n, size_t k, const StridedMatrix<float>& a, const float* b,
                     const TileEpilogue<float>* finish, float* c) {
  const size_t rest = n % kColumns;
  const size_t whole = n - rest;
  const StridedMatrix<float> last{b + k * whole, static_cast<ptrdiff_t>(rest), 1};
  if (!takes_packed_weights(m, n)) {
    multiply_few_rows(m, whole, k, a, b, c, n);
    return gemm(GemmMode::kAssign, m, rest, k, a, last, c + whole, n);
  }
  gemm_packed<float>(GemmMode::kAssign, m, whole, k, a, {{}, b}, c, n, finish);
  if (rest == 0) return;
  const TileEpilogue<float> later = finish ? finish->from(whole) : TileEpilogue<float>{};
  gemm_packed<float>(GemmMode::kAssign, m, rest, k, a, {last}, c + whole, n,
                     finish ? &later : nullptr);
}

void multiply_transposed_strips(size_t m, size_t n, size_t k, const float* a, const float* b,
                                const TileEpilogue<float>* finish, float* c) {
  const size_t rest = n % kColumns;
  const size_t whole = n - rest;
  const size_t block_depth = even_part(k, kBlockDepth);
  const auto row_at = [&](size_t row) {
    const size_t p = row / block_depth * block_depth;
    return RowOfRuns{b + p * whole + (row - p) * kColumns, std::min(block_depth, k - p) * kColumns};
  };
  const Scratch<float> cut(rest > 0 ? uint64_t{m} * whole : 0);
  for (size_t i = 0; rest > 0 && i < m; ++i) std::copy_n(a + i * n, whole, &cut[i * whole]);
  multiply_transposed(m, k, whole, rest > 0 ? cut.data() : a, row_at, c);
  gemm<float>(GemmMode::kAdd, m, k, rest, {a + whole, static_cast<ptrdiff_t>(n), 1},
              {b + k * whole, 1, static_cast<ptrdiff_t>(rest)}, c, k);
  if (!finish) return;
  const TileEpilogue<float> rule = *finish;
  for (size_t i = 0; i < m; ++i, c += k) {
    size_t j = 0;
#pragma clang loop unroll(disable)
    for (; j + kLanes<float> <= k; j += kLanes<float>)
      store(c + j, as_batch<float>(rule.of(as_vector<float>(load(c + j)), j)));
#pragma clang loop unroll(disable) vectorize(disable)
    for (; j < k; ++j) c[j] = rule.of(c[j], j);
  }
}

}  // namespace nd::kernels
