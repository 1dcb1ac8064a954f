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

/// Widens some columns of two rows into their place in each strip.
[[gnu::noinline]] void pack_rows(const uint8_t* upper, const uint8_t* lower, size_t strips,
                                 bool is_signed, Pairs* packed, size_t strip_size) {
  // Flipping the sign bit and taking it off again extends the sign.
  const Pairs sign = Pairs{} + static_cast<int16_t>(is_signed ? 128 : 0);
  const auto widen = [&](const uint8_t* bytes) {
    return (__builtin_convertvector(load_as<Vector<uint8_t, kColumns>>(bytes), Pairs) ^ sign) -
           sign;
  };
#pragma clang loop unroll(disable)
  for (size_t s = 0; s < strips; ++s, packed += strip_size) {
    const Pairs first = widen(upper + s * kColumns);
    const Pairs second = widen(lower + s * kColumns);
    packed[0] = __builtin_shufflevector(first, second, 0, 8, 1, 9, 2, 10, 3, 11);
    packed[1] = __builtin_shufflevector(first, second, 4, 12, 5, 13, 6, 14, 7, 15);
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
  for (size_t first = 0; first < n; first += kPanelColumns) {
    const size_t width = std::min(kPanelColumns, n - first);
    const size_t strips = (width + kColumns - 1) / kColumns;
    uint8_t ragged[2][kPanelColumns] = {};
    const auto row_of_b = [&](size_t p) {
      const uint8_t* row = b + std::min(p, k - 1) * n + first;
      return width % kColumns == 0 ? row
                                   : static_cast<uint8_t*>(std::memcpy(ragged[p % 2], row, width));
    };
    for (size_t p = 0; p < k; p += 2) {
      pack_rows(row_of_b(p), row_of_b(p + 1), strips, is_signed, panel.data() + p, 2 * pairs);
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
