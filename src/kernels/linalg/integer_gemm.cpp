#include "kernels/linalg/integer_gemm.h"

#include <algorithm>
#include <cstring>

#include "core/buffer.h"
#include "kernels/simd.h"

namespace nd::kernels {
namespace {

/// A tile's sums fill 8 registers, as the float product's do.
constexpr size_t kRows = 4;
constexpr size_t kColumns = 8;
/// A packed panel of B spans one cache line of each of its rows.
constexpr size_t kPanelColumns = 64;
constexpr size_t kFetchedRows = 128;

/// Four pairs of factors, from successive rows of B or columns of A.
using Pairs = Vector<int16_t>;
using Sums = Vector<uint32_t>;

template <class V>
V load_as(const void* source) {
  V value;
  std::memcpy(&value, source, sizeof value);
  return value;
}

Sums dot_pairs(Pairs a, Pairs b) {
#ifdef __wasm_simd128__
  return __builtin_bit_cast(Sums, __builtin_wasm_dot_s_i32x4_i16x8(a, b));
#else
  Sums sums;
  for (int i = 0; i < 4; ++i) sums[i] = a[2 * i] * b[2 * i] + a[2 * i + 1] * b[2 * i + 1];
  return sums;
#endif
}

/// A loop this tight keeps many cache misses in flight, which rows that lie far apart need.
[[gnu::noinline]] void fetch_rows(size_t rows, size_t width, const uint8_t* b, size_t stride,
                                  uint8_t* bytes) {
#pragma clang loop unroll(disable)
  for (; rows > 0; --rows, b += stride, bytes += kPanelColumns) {
    if (width == kPanelColumns) {
      for (size_t j = 0; j < kPanelColumns; j += 16) store(bytes + j, load(b + j));
    } else {
      std::memcpy(bytes, b, width);
    }
  }
}

template <class Byte>
[[gnu::noinline]] void pack_strip(size_t pairs, const uint8_t* bytes, Pairs* packed) {
  using Row = Vector<Byte, kColumns>;
#pragma clang loop unroll(disable)
  for (; pairs > 0; --pairs, bytes += 2 * kPanelColumns, packed += 2) {
    const Pairs upper = __builtin_convertvector(load_as<Row>(bytes), Pairs);
    const Pairs lower = __builtin_convertvector(load_as<Row>(bytes + kPanelColumns), Pairs);
    packed[0] = __builtin_shufflevector(upper, lower, 0, 8, 1, 9, 2, 10, 3, 11);
    packed[1] = __builtin_shufflevector(upper, lower, 4, 12, 5, 13, 6, 14, 7, 15);
  }
}

/// Each row of A comes interleaved with the tile's others, a pair at a time.
[[gnu::noinline]] void multiply_tile(size_t pairs, const uint32_t* a, const Pairs* b, int32_t* c,
                                     size_t c_stride) {
  Sums sums[kRows][2] = {};
#pragma clang loop unroll(disable)
  for (const uint32_t* const end = a + pairs * kRows; a != end; a += kRows, b += 2) {
    for (size_t i = 0; i < kRows; ++i) {
      const auto pair = __builtin_bit_cast(Pairs, Sums{} + a[i]);
      for (size_t v = 0; v < 2; ++v) sums[i][v] += dot_pairs(pair, b[v]);
    }
  }
  for (size_t i = 0; i < kRows; ++i) std::memcpy(c + i * c_stride, sums[i], sizeof sums[i]);
}

/// The last row stands in for those that the tile lacks.
[[gnu::noinline]] void interleave_rows(size_t rows, size_t pairs, const int16_t* a,
                                       uint32_t* packed) {
#pragma clang loop unroll(disable)
  for (size_t i = 0; i < kRows; ++i) {
    const int16_t* row = a + std::min(i, rows - 1) * 2 * pairs;
#pragma clang loop unroll(disable) vectorize(disable)
    for (size_t p = 0; p < pairs; ++p) packed[p * kRows + i] = load_as<uint32_t>(row + 2 * p);
  }
}

}  // namespace

void integer_gemm(size_t m, size_t n, size_t k, const int16_t* a, const uint8_t* b, bool is_signed,
                  int32_t* c) {
  const size_t pairs = (k + 1) / 2;
  Scratch<uint32_t> left((uint64_t{m} + kRows) * pairs);
  for (size_t i = 0; i < m; i += kRows) {
    interleave_rows(m - i, pairs, a + i * 2 * pairs, left.data() + i * pairs);
  }
  Scratch<Pairs> panel(uint64_t{pairs} * 2 * (kPanelColumns / kColumns));
  // What an earlier fetch left here meets A's zeros, or lands in columns that are dropped.
  uint8_t bytes[kFetchedRows * kPanelColumns] = {};
  const auto pack = is_signed ? pack_strip<int8_t> : pack_strip<uint8_t>;
  for (size_t first = 0; first < n; first += kPanelColumns) {
    const size_t width = std::min(kPanelColumns, n - first);
    for (size_t p = 0; p < k; p += kFetchedRows) {
      const size_t rows = std::min(kFetchedRows, k - p);
      fetch_rows(rows, width, b + p * n + first, n, bytes);
#pragma clang loop unroll(disable)
      for (size_t j = 0; j < width; j += kColumns) {
        pack((rows + 1) / 2, bytes + j, panel.data() + j / kColumns * 2 * pairs + p);
      }
    }
    for (size_t i = 0; i < m; i += kRows) {
      for (size_t j = 0; j < width; j += kColumns) {
        int32_t* const target = c + i * n + first + j;
        int32_t edge[kRows * kColumns];
        const bool is_whole = i + kRows <= m && j + kColumns <= width;
        multiply_tile(pairs, left.data() + i * pairs, panel.data() + j / kColumns * 2 * pairs,
                      is_whole ? target : edge, is_whole ? n : kColumns);
#pragma clang loop unroll(disable)
        for (size_t r = 0; !is_whole && r < std::min(kRows, m - i); ++r) {
          std::copy_n(edge + r * kColumns, std::min(kColumns, width - j), target + r * n);
        }
      }
    }
  }
}

}  // namespace nd::kernels
