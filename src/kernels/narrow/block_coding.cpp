#include "kernels/narrow/block_coding.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "kernels/narrow/panels.h"

namespace nd::kernels {
namespace {

using narrow::Floats;

uint32_t field_at(const uint8_t* bytes, size_t index, size_t bits) {
  return bytes[index * bits / 8] >> index * bits % 8 & ((1U << bits) - 1);
}

/// Rounds a block to levels, and gives the squared error in units of the scale.
[[gnu::noinline]] float round_block(const float* values, size_t block, float scale, float zero,
                                    float top, uint8_t* levels) {
  const float inverse = scale < std::numeric_limits<float>::min() ? 0 : 1 / scale;
  const Floats highest = Floats{} + top;
  Floats errors{};
#pragma clang loop unroll(disable)
  for (size_t i = 0; i < block; i += 4) {
    const Floats exact = narrow::load_as<Floats>(values + i) * inverse + zero;
    Floats level = exact < Floats{} ? Floats{} : exact;
    // The sum's low bits are the nearest integer.
    level = (highest < level ? highest : level) + 0x1.8p23F;
    const auto bytes = narrow::bits_as<Vector<uint8_t>>(level);
    narrow::store_as(levels + i, __builtin_shufflevector(bytes, bytes, 0, 4, 8, 12));
    const Floats error = level - 0x1.8p23F - exact;
    errors += error * error;
  }
  return errors[0] + errors[1] + errors[2] + errors[3];
}

using Bytes = Vector<uint8_t>;

/// Gives each half of the first 8 bytes, of that many bits, a byte of its own.
[[gnu::always_inline]] inline Bytes split_fields(Bytes x, int bits) {
  const auto mask = static_cast<uint8_t>((1 << bits) - 1);
  return __builtin_shufflevector(x & mask, x >> static_cast<uint8_t>(bits), 0, 16, 1, 17, 2, 18, 3,
                                 19, 4, 20, 5, 21, 6, 22, 7, 23);
}

/// The levels from a multiple of 16 on.
[[gnu::always_inline]] inline Bytes sixteen_levels(const uint8_t* levels, size_t bits) {
  using narrow::bits_as;
  using narrow::load_as;
  if (bits == 8) return load_as<Bytes>(levels);
  if (bits == 4)
    return split_fields(bits_as<Bytes>(Vector<uint64_t>{load_as<uint64_t>(levels)}), 4);
  return split_fields(split_fields(bits_as<Bytes>(narrow::splat(levels)), 4), 2);
}

}  // namespace

[[gnu::noinline]] void decode_runs(const BlockMatrix& b, size_t column, size_t first, size_t count,
                                   size_t stride, float* runs) {
  const size_t bits = b.bits;
  const size_t blocks = b.blocks_per_column;
  const int shift = std::countr_zero(b.block);
  const uint8_t* const levels = b.levels + column * blocks * (b.block / 8 * bits);
  const Bytes none{};
#pragma clang loop unroll(disable)
  for (size_t i = first; i < first + count; i += 16) {
    const size_t block = i >> shift;
    auto zero = static_cast<float>(1 << (bits - 1));
    if (b.float_zeros) zero = b.float_zeros[column * blocks + block];
    if (b.packed_zeros) {
      const uint8_t* const own = b.packed_zeros + column * ((blocks * bits + 7) / 8);
      zero = static_cast<float>(field_at(own, block, bits));
    }
    const float scale = b.scales[column * blocks + block];
    const Bytes x = sixteen_levels(levels + i / 8 * bits, bits);
    // A level in the low bits of 2^23 is that float plus the level.
    const Bytes quarters[] = {__builtin_shufflevector(x, none, 0, 16, 16, 16, 1, 16, 16, 16, 2, 16,
                                                      16, 16, 3, 16, 16, 16),
                              __builtin_shufflevector(x, none, 4, 16, 16, 16, 5, 16, 16, 16, 6, 16,
                                                      16, 16, 7, 16, 16, 16),
                              __builtin_shufflevector(x, none, 8, 16, 16, 16, 9, 16, 16, 16, 10, 16,
                                                      16, 16, 11, 16, 16, 16),
                              __builtin_shufflevector(x, none, 12, 16, 16, 16, 13, 16, 16, 16, 14,
                                                      16, 16, 16, 15, 16, 16, 16)};
    for (size_t v = 0; v < 4; ++v) {
      const auto biased =
          narrow::bits_as<Floats>(narrow::bits_as<narrow::Words>(quarters[v]) | 0x4B000000);
      narrow::store_as(runs + v / 2 * stride + v % 2 * 4, (biased - 0x1p23F - zero) * scale);
    }
    runs += 2 * stride;
  }
}

void decode_blocks(size_t n, size_t k, const BlockMatrix& b, float* columns) {
  const size_t whole = k / 16 * 16;
  for (size_t j = 0; j < n; ++j, columns += k) {
    float rest[16] = {};
    decode_runs(b, j, 0, whole, 8, columns);
    decode_runs(b, j, whole, k - whole, 8, rest);
    std::copy_n(rest, k - whole, columns + whole);
  }
}

[[gnu::noinline]] void pack_levels(size_t k, const uint8_t* levels, uint8_t offset, size_t bits,
                                   uint8_t* packed) {
#pragma clang loop unroll(disable) vectorize(disable)
  for (size_t i = 0; i < k; ++i)
    packed[i * bits / 8] |= static_cast<uint8_t>(levels[i] + offset) << i * bits % 8;
}

void encode_column(size_t k, const float* column, size_t bits, size_t block, uint8_t* levels,
                   float* scales, uint8_t* zeros) {
  const auto top = static_cast<float>((1 << bits) - 1);
  // With few levels, it pays to clip the extremes for the sake of finer steps.
  const int tries = bits == 8 ? 1 : 6;
  const float shrinking = bits == 2 ? 0.85F : 0.96F;
  for (size_t i = 0; i * block < k; ++i) {
    float values[kMaxEncodedBlock];
    float low = 0;
    float high = 0;
#pragma clang loop unroll(disable) vectorize(disable)
    for (size_t p = 0; p < block; ++p) {
      values[p] = i * block + p < k ? column[i * block + p] : 0;
      low = std::min(low, values[p]);
      high = std::max(high, values[p]);
    }
    const float zero = low < 0 ? std::rint(top * (low / (low - high))) : 0;
    const float widest = std::max(zero < top ? high / (top - zero) : 0, zero > 0 ? -low / zero : 0);
    uint8_t rounded[kMaxEncodedBlock];
    float least_error = std::numeric_limits<float>::infinity();
    float share = 1;
    scales[i] = widest;
#pragma clang loop unroll(disable)
    for (int attempt = 0; tries > 1 && attempt < tries; ++attempt, share *= shrinking) {
      const float error = round_block(values, block, widest * share, zero, top, rounded);
      if (error * share * share >= least_error) continue;
      least_error = error * share * share;
      scales[i] = widest * share;
    }
    round_block(values, block, scales[i], zero, top, rounded);
    pack_levels(block, rounded, 0, bits, levels + i * (block / 8 * bits));
    zeros[i * bits / 8] |= static_cast<uint8_t>(zero) << i * bits % 8;
  }
}

}  // namespace nd::kernels
