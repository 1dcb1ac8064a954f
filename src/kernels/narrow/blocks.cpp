#include "kernels/narrow/blocks.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "kernels/narrow/panels.h"
#include "kernels/parallel.h"

// A vector's lanes are four columns. Shifting and masking a word of each column's levels gives one
// step, whose integers lie apart in the column; A's are put in the same order.
namespace nd::kernels {
namespace {

using namespace narrow;

[[gnu::always_inline]] inline Floats to_floats(Words integers) {
  return __builtin_convertvector(bits_as<Vector<int32_t>>(integers), Floats);
}

/// After each group of steps come A's scale and negated sum, and B's scale and zero point.
template <class Integers>
struct Scaled : Integers {
  static constexpr size_t kTrailer = 2;

  [[gnu::always_inline]] static Words add_group(Words total, Words sum, Words a_scale, Words a_sum,
                                                Words b_scale, Words b_zero) {
    // These are whole numbers below 2^24, so this is exact.
    const Words centred =
        FloatRule::add_product(bits_as<Words>(to_floats(Integers::widen(sum))), a_sum, b_zero);
    const Floats scale = bits_as<Floats>(a_scale) * bits_as<Floats>(b_scale);
    return FloatRule::add_product(total, centred, bits_as<Words>(scale));
  }
  [[gnu::always_inline]] static Words merge(Words total, Words sum, const uint32_t* a,
                                            const Words* b) {
    return add_group(total, sum, splat(a), splat(a + kBandRows), b[0], b[2]);
  }
};

#ifdef __wasm_relaxed_simd__
/// Four bytes to a word, summed in two int16. The relaxed product is the same on every processor
/// since a level fits in 7 bits, and a group's sums reach only 16 × 15 × 127.
struct NibbleRule {
  static constexpr size_t kPerWord = 4;

  [[gnu::always_inline]] static Words add_product(Words sum, Words a, Words b) {
    using Bytes = Vector<signed char>;
    return bits_as<Words>(bits_as<Shorts>(sum) + __builtin_wasm_relaxed_dot_i8x16_i7x16_s_i16x8(
                                                     bits_as<Bytes>(a), bits_as<Bytes>(b)));
  }
  [[gnu::always_inline]] static Words widen(Words sum) {
    return bits_as<Words>(__builtin_wasm_extadd_pairwise_i16x8_s_i32x4(bits_as<Shorts>(sum)));
  }
  [[gnu::always_inline]] static Words add(Words a, Words b) {
    return bits_as<Words>(bits_as<Shorts>(a) + bits_as<Shorts>(b));
  }
};
#else
using NibbleRule = PairRule;
#endif

/// Four of B's columns, `gap` apart. The last that exists stands in for any that do not.
class Columns {
 public:
  [[gnu::always_inline]] Columns(const BlockMatrix& b, size_t first, size_t gap, size_t end)
      : b_(b),
        middle_(Floats{} + static_cast<float>(1 << (b.bits - 1))),
        mask_(opaque((1U << b.bits) - 1)) {
    const size_t blocks = b.blocks_per_column;
    for (size_t i = 0; i < 4; ++i) {
      numbers[i] = std::min(first + i * gap, end - 1);
      levels_[i] = b.levels + numbers[i] * blocks * (b.block / 8 * b.bits);
      scales_[i] = b.scales + numbers[i] * blocks;
    }
  }

  [[gnu::always_inline]] Floats scales(size_t block) const {
    return Floats{scales_[0][block], scales_[1][block], scales_[2][block], scales_[3][block]};
  }

  [[gnu::always_inline]] Floats zeros(size_t block) const {
    if (b_.packed_zeros) {
      const size_t stride = (b_.blocks_per_column * b_.bits + 7) / 8;
      const uint8_t* const bytes = b_.packed_zeros + block * b_.bits / 8;
      const auto at = [&](size_t i) { return bytes[numbers[i] * stride]; };
      const auto shift = static_cast<uint32_t>(block * b_.bits % 8);
      return to_floats(Words{at(0), at(1), at(2), at(3)} >> shift & mask_);
    }
    if (!b_.float_zeros) return middle_;
    const auto at = [&](size_t i) {
      return b_.float_zeros[numbers[i] * b_.blocks_per_column + block];
    };
    return Floats{at(0), at(1), at(2), at(3)};
  }

  [[gnu::always_inline]] Words word(size_t offset) const {
    const auto at = [&](size_t i) { return load_as<uint32_t>(levels_[i] + offset); };
    return Words{at(0), at(1), at(2), at(3)};
  }

  [[gnu::always_inline]] void read_four_words(size_t offset, Words* words) const {
    Words halves[4];
    for (size_t i = 0; i < 4; i += 2) {
      const auto x = load_as<Words>(levels_[i] + offset);
      const auto y = load_as<Words>(levels_[i + 1] + offset);
      halves[i / 2] = __builtin_shufflevector(x, y, 0, 4, 1, 5);
      halves[i / 2 + 2] = __builtin_shufflevector(x, y, 2, 6, 3, 7);
    }
    for (size_t i = 0; i < 4; i += 2) {
      words[i] = __builtin_shufflevector(halves[i], halves[i + 1], 0, 1, 4, 5);
      words[i + 1] = __builtin_shufflevector(halves[i], halves[i + 1], 2, 3, 6, 7);
    }
  }

  size_t numbers[4];

 private:
  const BlockMatrix b_;
  const uint8_t* levels_[4];
  const float* scales_[4];
  Floats middle_;
  Words mask_;
};

template <size_t kBits, class Rule>
struct Format {
  static constexpr bool kIsFloat = Rule::kPerWord == 1;
  static constexpr size_t kStepsPerWord = 32 / kBits / Rule::kPerWord;
  /// The most levels in a group, which are 16 bytes.
  static constexpr size_t kMaxGroup = 128 / kBits;

  static constexpr uint32_t kMask = ((1U << kBits) - 1) * (kIsFloat              ? 1
                                                           : Rule::kPerWord == 2 ? 0x00010001
                                                                                 : 0x01010101);

  /// One of the steps in a word of levels. Floats come less their zero point.
  [[gnu::always_inline]] static Words step(Words word, uint32_t index, Words mask, Floats zeros) {
    const Words levels = shifted_right(word, index * kBits) & mask;
    return kIsFloat ? bits_as<Words>(to_floats(levels) - zeros) : levels;
  }

  /// One row of A times four columns, whose blocks are whole groups.
  [[gnu::noinline]] static void multiply_row(const uint32_t* a, const BlockMatrix& b, size_t first,
                                             size_t gap, size_t end, float* c) {
    const Columns columns(b, first, gap, end);
    const size_t block_bytes = b.block / 8 * kBits;
    const Words mask = opaque(kMask);
    Words total{};
    for (size_t block = 0, offset = 0; block < b.blocks_per_column; ++block) {
      const auto scales = bits_as<Words>(columns.scales(block));
      const Floats zeros = columns.zeros(block);
      const size_t block_end = offset + block_bytes;
#pragma clang loop unroll(disable)
      do {
        Words words[4];
        columns.read_four_words(offset, words);
        Words sums[4] = {};
#pragma clang loop unroll(full)
        for (uint32_t s = 0; s < 4 * kStepsPerWord; ++s) {
          Words& sum = sums[kIsFloat ? s % 4 : 0];
          sum = Rule::add_product(sum, splat(a++),
                                  step(words[s / kStepsPerWord], s % kStepsPerWord, mask, zeros));
        }
        if constexpr (kIsFloat) {
          const auto at = [&](size_t i) { return bits_as<Floats>(sums[i]); };
          total = Rule::add_product(total, bits_as<Words>(at(0) + at(1) + (at(2) + at(3))), scales);
        } else {
          total = Rule::add_group(total, sums[0], splat(a), splat(a + 1), scales,
                                  bits_as<Words>(zeros));
          a += Rule::kTrailer;
        }
      } while ((offset += sizeof(Words)) != block_end);
    }
    for (size_t i = 0; i < 4; ++i) c[columns.numbers[i]] = bits_as<Floats>(total)[i];
  }

  /// Half of a strip, from that column of the panel on.
  [[gnu::noinline]] static void decode(const BlockMatrix& b, const Panel& panel, size_t column) {
    const Columns columns(b, panel.first_column + column, 1, panel.first_column + panel.columns);
    const size_t group = std::min(b.block, kMaxGroup);
    const size_t group_bytes = group / 8 * kBits;
    const Words mask = opaque(kMask);
    const int block_shift = std::countr_zero(b.block / group);
    Words* out = panel.strips + column / kStripColumns * 2 * panel.steps + column / 4 % 2;
    size_t g = panel.first_step / (group / Rule::kPerWord + Rule::kTrailer);
    for (size_t done = 0; done < panel.steps; ++g) {
      const Floats scales = columns.scales(g >> block_shift);
      const Floats zeros = columns.zeros(g >> block_shift);
      const auto put = [&](Words value) { out[2 * done++] = value; };
      const auto put_steps = [&](Words word) __attribute__((always_inline)) {
#pragma clang loop unroll(full)
        for (uint32_t s = 0; s < kStepsPerWord; ++s) {
          const Words value = step(word, s, mask, zeros);
          put(kIsFloat ? bits_as<Words>(bits_as<Floats>(value) * scales) : value);
        }
      };
      if (!kIsFloat && group == kMaxGroup) {
        Words words[4];
        columns.read_four_words(g * group_bytes, words);
        for (const Words word : words) put_steps(word);
      } else {
#pragma clang loop unroll(disable)
        for (size_t i = 0; i < group_bytes; i += 4) put_steps(columns.word(g * group_bytes + i));
      }
      if (kIsFloat) continue;
      put(bits_as<Words>(scales));
      put(bits_as<Words>(zeros));
    }
  }

  /// Which of eight levels has that place among A's words.
  static constexpr int source_of(size_t place) {
    const size_t within = place % (32 / kBits);
    return place - within + within % Rule::kPerWord * kStepsPerWord + within / Rule::kPerWord;
  }

  /// Rounds a row, which is whole blocks, to int8.
  [[gnu::noinline]] static void quantize(const float* x, const BlockMatrix& b, uint32_t* out) {
    const size_t group = std::min(b.block, kMaxGroup);
    for (size_t block = 0; block < b.blocks_per_column; ++block) {
      // As integers, magnitudes are in order, with NaN the greatest.
      Words magnitudes{};
#pragma clang loop unroll(disable)
      for (size_t i = 0; i < b.block; i += 4) {
        magnitudes = __builtin_elementwise_max(magnitudes, load_as<Words>(x + i) & 0x7FFFFFFF);
      }
      const auto largest = bits_as<float>(__builtin_reduce_max(magnitudes));
      const float inverse = std::isfinite(127 / largest) ? 127 / largest : 0;
      const float scale = std::isfinite(largest) ? largest / 127 : NAN;
      for (const float* const end = x + b.block; x != end; out += Rule::kTrailer) {
        Words sums{};
#pragma clang loop unroll(disable)
        for (size_t i = 0; i < group; i += 8, x += 8, out += 8 / Rule::kPerWord) {
          // The sum's low bits are the nearest integer.
          const auto rounded = [&](size_t at) {
            return bits_as<Shorts>(load_as<Floats>(x + at) * inverse + 0x1.8p23F);
          };
          const Shorts levels = [&]<size_t... kPlace>(std::index_sequence<kPlace...>) {
            return __builtin_shufflevector(rounded(0), rounded(4), 2 * source_of(kPlace)...);
          }(std::make_index_sequence<8>());
          sums = PairRule::add_product(sums, bits_as<Words>(levels), bits_as<Words>(Shorts{} - 1));
          if constexpr (Rule::kPerWord == 2) {
            store_as(out, levels);
          } else {
            store_as(out, __builtin_convertvector(levels, Vector<int8_t, 8>));
          }
        }
        store_as(out, scale);
        store_as(out + 1, static_cast<float>(static_cast<int32_t>(__builtin_reduce_add(sums))));
      }
    }
  }
};

/// One quantised row times the commonest weights: 4 bits in blocks of 32, around the middle level.
/// Here a vector's lanes end as four blocks of one column, whose scales are adjacent.
class CommonRow {
 public:
  static bool takes(const BlockMatrix& b) {
    return b.bits == 4 && b.block == 32 && b.blocks_per_column >= 4 && !b.packed_zeros;
  }

  /// The last four blocks may overlap those before, and have a scale of zero where they do.
  CommonRow(const uint32_t* row, size_t blocks) : blocks_(blocks), quads_((blocks + 3) / 4) {
    for (size_t place = 0; place < (blocks + 3) / 4 * 4; ++place) {
      const size_t first = std::min(place / 4 * 4, blocks - 4);
      const size_t lane = place % 4;
      const uint32_t* const words = row + (first + lane) * (4 * kSteps + 2);
      Quad& quad = quads_[place / 4];
      for (size_t i = 0; i < 4 * kSteps; ++i) quad.levels[lane][i % kSteps][i / kSteps] = words[i];
      quad.scales[lane] = first + lane < place / 4 * 4 ? 0 : load_as<float>(words + 4 * kSteps);
      quad.offsets[lane] = 8 * load_as<float>(words + 4 * kSteps + 1);
    }
  }

  /// Columns take turns, four blocks at a time: memory gives several streams that
  /// lie far apart faster than one. The columns are `first` and those every `gap` after it.
  [[gnu::noinline]] void multiply(const BlockMatrix& b, size_t first, size_t gap, size_t end,
                                  float* c) const {
    const Words mask = opaque(F::kMask);
    const size_t blocks = blocks_;
    const size_t count = (end - first + gap - 1) / gap;
    Words totals[kStreams] = {};
    const Quad* quad = quads_.data();
#pragma clang loop unroll(disable)
    for (size_t next = 0; next < blocks; next += 4, ++quad) {
      size_t block = first * blocks + std::min(next, blocks - 4);
      // Unrolled, since a prefetcher may follow each load instruction's own addresses.
#pragma clang loop unroll(full)
      for (size_t i = 0; i < kStreams; ++i, block += i < count ? gap * blocks : 0) {
        totals[i] =
            add_quad(totals[i], *quad, b.levels + block * sizeof(Words), b.scales + block, mask);
      }
    }
    for (size_t i = 0; i < count; ++i) {
      const auto lanes = bits_as<Floats>(totals[i]);
      c[first + i * gap] = lanes[0] + lanes[2] + (lanes[1] + lanes[3]);
    }
  }

  static constexpr size_t kStreams = 4;

 private:
  using F = Format<4, Scaled<NibbleRule>>;
  static constexpr size_t kSteps = F::kStepsPerWord;

  struct Quad {
    Words levels[4][kSteps];
    Floats scales;
    Floats offsets;
  };

  [[gnu::always_inline]] static Words add_quad(Words total, const Quad& quad, const uint8_t* levels,
                                               const float* scales, Words mask) {
    Words sums[4] = {};
    for (size_t i = 0; i < 4; ++i) {
      const auto word = load_as<Words>(levels + i * sizeof(Words));
      for (uint32_t s = 0; s < kSteps; ++s)
        sums[i] = NibbleRule::add_product(sums[i], quad.levels[i][s], F::step(word, s, mask, {}));
    }
    for (size_t i = 0; i < 2; ++i) {
      sums[i] = NibbleRule::add(__builtin_shufflevector(sums[2 * i], sums[2 * i + 1], 0, 4, 1, 5),
                                __builtin_shufflevector(sums[2 * i], sums[2 * i + 1], 2, 6, 3, 7));
    }
    const Words sum = NibbleRule::add(__builtin_shufflevector(sums[0], sums[1], 0, 1, 4, 5),
                                      __builtin_shufflevector(sums[0], sums[1], 2, 3, 6, 7));
    return FloatRule::add_product(total,
                                  bits_as<Words>(to_floats(NibbleRule::widen(sum)) + quad.offsets),
                                  bits_as<Words>(load_as<Floats>(scales) * quad.scales));
  }

  size_t blocks_;
  Scratch<Quad> quads_;
};

/// What multiply_blocks() needs of a Format.
struct Kernels {
  size_t per_word;
  size_t trailer;
  const TileKernel* tiles;
  void (*multiply_row)(const uint32_t*, const BlockMatrix&, size_t, size_t, size_t, float*);
  void (*decode)(const BlockMatrix&, const Panel&, size_t);
  void (*quantize)(const float*, const BlockMatrix&, uint32_t*);
};

template <size_t kBits, class Rule>
constexpr Kernels kernels_for() {
  using F = Format<kBits, Rule>;
  Kernels kernels{Rule::kPerWord, Rule::kTrailer, kTileKernels<Rule>, F::multiply_row, F::decode};
  if constexpr (!F::kIsFloat) kernels.quantize = F::quantize;
  return kernels;
}

constexpr Kernels kFloatKernels[] = {kernels_for<2, FloatRule>(), kernels_for<4, FloatRule>(),
                                     kernels_for<8, FloatRule>()};
constexpr Kernels kIntegerKernels[] = {kernels_for<4, Scaled<NibbleRule>>(),
                                       kernels_for<8, Scaled<PairRule>>()};

}  // namespace

void multiply_blocks(size_t m, size_t n, size_t k, const float* a, const BlockMatrix& b,
                     bool quantizes_a, float* c) {
  const Kernels& kernels = quantizes_a ? kIntegerKernels[b.bits / 8] : kFloatKernels[b.bits / 4];
  const size_t depth = b.blocks_per_column * b.block;
  const Scratch<float> padded(depth == k ? 0 : uint64_t{m} * depth);
  if (depth != k) {
    std::fill_n(padded.data(), m * depth, 0.0F);
    for (size_t i = 0; i < m; ++i) std::copy_n(a + i * k, k, padded.data() + i * depth);
    a = padded.data();
  }
  const size_t group = std::min(b.block, 128 / b.bits);
  const size_t steps = depth / group * (group / kernels.per_word + kernels.trailer);
  const Scratch<uint32_t> levels(quantizes_a ? uint64_t{m} * steps : 0);
  for (size_t i = 0; quantizes_a && i < m; ++i) {
    kernels.quantize(a + i * depth, b, levels.data() + i * steps);
  }
  const uint32_t* const rows = quantizes_a ? levels.data() : reinterpret_cast<const uint32_t*>(a);

  const size_t column_bytes = depth / 8 * b.bits;
  if (m == 1 && quantizes_a && CommonRow::takes(b)) {
    const CommonRow row(rows, b.blocks_per_column);
    return split(n, 4, static_cast<double>(k) / 8, [&](size_t first, size_t count) {
      const size_t gap = (count + CommonRow::kStreams - 1) / CommonRow::kStreams;
      for (size_t j = first; j < first + gap; ++j) row.multiply(b, j, gap, first + count, c);
    });
  }
  if (m == 1 && group * b.bits == 128) {
    return split(n, 4, static_cast<double>(steps) / 3, [&](size_t first, size_t count) {
      // Memory gives four streams that lie far apart faster than it gives one.
      const size_t gap = (count + 3) / 4;
      for (size_t j = first; j < first + gap; ++j)
        kernels.multiply_row(rows, b, j, gap, first + count, c);
    });
  }
  std::fill_n(c, m * n, 0.0F);
  add_by_panels(
      {m, n, steps, rows, c, kernels.tiles, false, group / kernels.per_word, kernels.trailer}, 0,
      [&](const Panel& panel) {
        if (panel.first_step == 0) {
          prefetch_rows(b.levels + panel.first_column * column_bytes, 1, 0,
                        panel.columns * column_bytes);
        }
        const size_t strips = (panel.columns + kStripColumns - 1) / kStripColumns;
        for (size_t j = 0; j < strips * kStripColumns; j += 4) kernels.decode(b, panel, j);
      });
}

}  // namespace nd::kernels
