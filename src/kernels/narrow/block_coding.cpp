#include "kernels/narrow/block_coding.h"

#include <algorithm>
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

[[gnu::noinline]] void decode_block(const uint8_t* levels, size_t count, size_t bits, float zero,
                                    float scale, float* values) {
#pragma clang loop unroll(disable) vectorize(disable)
  for (size_t i = 0; i < count; ++i)
    values[i] = (static_cast<float>(field_at(levels, i, bits)) - zero) * scale;
}

}  // namespace

void decode_blocks(size_t n, size_t k, const BlockMatrix& b, float* columns) {
  const size_t blocks = b.blocks_per_column;
  for (size_t j = 0, place = 0; j < n; ++j) {
    for (size_t i = 0; i < blocks; ++i, ++place) {
      auto zero = static_cast<float>(1 << (b.bits - 1));
      if (b.float_zeros) zero = b.float_zeros[place];
      if (b.packed_zeros) {
        const uint8_t* const own = b.packed_zeros + j * ((blocks * b.bits + 7) / 8);
        zero = static_cast<float>(field_at(own, i, b.bits));
      }
      decode_block(b.levels + place * (b.block / 8 * b.bits), std::min(b.block, k - i * b.block),
                   b.bits, zero, b.scales[place], columns + j * k + i * b.block);
    }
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
