#pragma once

#include <cstdint>
#include <cstring>

#include "core/buffer.h"
#include "core/function_ref.h"
#include "kernels/fma.h"

// Products by weights that stay in a narrow format. A panel of them at a time is decoded into the
// cache, and all of A's rows are multiplied by it. Both sides are 32-bit words, each of which is a
// float, or two or four integers. A step is one word of a row of A, and one of a column of B.
namespace nd::kernels::narrow {

using Words = Vector<uint32_t>;
using Floats = Vector<float>;
using Shorts = Vector<int16_t>;

/// A panel is a run of strips, and a strip has two vectors for each step.
inline constexpr size_t kStripColumns = 8;
inline constexpr size_t kBandRows = 4;

template <class To, class From>
[[gnu::always_inline]] inline To bits_as(From value) {
  return __builtin_bit_cast(To, value);
}

template <class V>
[[gnu::always_inline]] inline V load_as(const void* source) {
  V value;
  std::memcpy(&value, source, sizeof value);
  return value;
}

template <class V>
[[gnu::always_inline]] inline void store_as(void* target, V value) {
  std::memcpy(target, &value, sizeof value);
}

[[gnu::always_inline]] inline Words splat(const void* word) {
  return Words{} + load_as<uint32_t>(word);
}

/// With the sign, for a mask to follow: see opaque().
[[gnu::always_inline]] inline Words shifted_right(Words x, size_t count) {
  return bits_as<Words>(bits_as<Vector<int32_t>>(x) >> static_cast<int32_t>(count));
}

/// A constant that the compilers cannot see. V8 would build it anew in each turn of a loop; and
/// LLVM, knowing that a mask clears the sign, would convert to float as unsigned, which is slow.
template <class V = Words>
[[gnu::always_inline]] inline V opaque(uint32_t word) {
  const volatile uint32_t hidden = word;
  return bits_as<V>(Words{} + hidden);
}

/// How words multiply. `add_product` adds one step to a partial sum, and `merge` adds that to C. A
/// rule may have a trailer: steps after each group that are not factors, which `merge` reads.
struct FloatRule {
  static constexpr size_t kPerWord = 1;
  static constexpr size_t kTrailer = 0;

  [[gnu::always_inline]] static Words add_product(Words sum, Words a, Words b) {
    const auto batch = [](Words x) { return as_batch<float>(bits_as<Floats>(x)); };
    return bits_as<Words>(as_vector(multiply_add(batch(a), batch(b), batch(sum))));
  }
  [[gnu::always_inline]] static Words merge(Words total, Words sum, const uint32_t*, const Words*) {
    return bits_as<Words>(bits_as<Floats>(total) + bits_as<Floats>(sum));
  }
};

/// Two int16 to a word, summed in wrapping int32.
struct PairRule {
  static constexpr size_t kPerWord = 2;
  static constexpr size_t kTrailer = 0;

  [[gnu::always_inline]] static Words add_product(Words sum, Words a, Words b) {
    const auto x = bits_as<Shorts>(a);
    const auto y = bits_as<Shorts>(b);
#ifdef __wasm_simd128__
    return sum + bits_as<Words>(__builtin_wasm_dot_s_i32x4_i16x8(x, y));
#else
    for (int i = 0; i < 8; ++i) sum[i / 2] += x[i] * y[i];
    return sum;
#endif
  }
  [[gnu::always_inline]] static Words merge(Words total, Words sum, const uint32_t*, const Words*) {
    return total + sum;
  }
  [[gnu::always_inline]] static Words widen(Words sum) { return sum; }
  [[gnu::always_inline]] static Words add(Words a, Words b) { return a + b; }
};

/// A band of A's rows, interleaved word by word, and the strips that it meets.
struct Tiles {
  size_t count;
  size_t steps;
  size_t group;  // the steps before each trailer
  const uint32_t* a;
  const Words* b;
  uint32_t* c;
  size_t c_stride;
};

template <class Rule, size_t kRows>
[[gnu::noinline]] void add_tiles(const Tiles& tiles) {
  auto [count, steps, group, first, b, c, c_stride] = tiles;
  if (Rule::kTrailer == 0) group = steps;
  for (; count > 0; --count, c += kStripColumns) {
    const uint32_t* a = first;
    do {
      Words sums[kRows][2] = {};
      const uint32_t* const end = a + group * kBandRows;
#pragma clang loop unroll(disable)
      do {
        for (size_t i = 0; i < kRows; ++i) {
          for (size_t v = 0; v < 2; ++v)
            sums[i][v] = Rule::add_product(sums[i][v], splat(a + i), b[v]);
        }
        a += kBandRows;
        b += 2;
      } while (a != end);
#pragma clang loop unroll(full)
      for (size_t i = 0; i < kRows; ++i) {
        for (size_t v = 0; v < 2; ++v) {
          uint32_t* const total = c + i * c_stride + 4 * v;
          store_as(total, Rule::merge(load_as<Words>(total), sums[i][v], a + i, b + v));
        }
      }
      a += Rule::kTrailer * kBandRows;
      b += Rule::kTrailer * 2;
    } while (Rule::kTrailer != 0 && a != first + steps * kBandRows);
  }
}

using TileKernel = void (*)(const Tiles&);

/// For bands of 1 to 4 rows.
template <class Rule>
inline constexpr TileKernel kTileKernels[kBandRows] = {add_tiles<Rule, 1>, add_tiles<Rule, 2>,
                                                       add_tiles<Rule, 3>, add_tiles<Rule, 4>};

/// The part of B to decode. There is room for whole pairs of strips, and what lies past the last
/// column is dropped.
struct Panel {
  size_t first_step;
  size_t steps;
  size_t first_column;
  size_t columns;
  Words* strips;
};

struct PanelProduct {
  size_t m;
  size_t n;
  size_t steps;
  /// Contiguous rows of words.
  const void* a;
  void* c;
  const TileKernel* kernels;
  /// Whether B's rows are contiguous, and not its columns.
  bool is_row_major = true;
  /// A panel holds whole groups of steps, each with its trailer.
  size_t group = 1;
  size_t trailer = 0;
};

/// Contiguous rows of words, as bands. A last band that is short repeats its last row.
Scratch<uint32_t> interleave_bands(size_t m, size_t steps, const void* a);

/// Adds A·B to a contiguous C, from that column on.
void add_by_panels(const PanelProduct& product, size_t first_column,
                   FunctionRef<void(const Panel&)> decode);

/// Reads a byte of each cache line of some rows. A loop this tight keeps many misses in flight.
void prefetch_rows(const void* first, size_t rows, size_t stride, size_t bytes);

}  // namespace nd::kernels::narrow
