#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "kernels/random/lanes.h"
#include "kernels/random/streams.h"

// Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011). An offset counts blocks from the state's
// counter, and is below 2^62.
namespace nd::kernels {

using PhiloxBlock = std::array<uint32_t, 4>;

/// Four blocks side by side: entry j holds word j of each.
using PhiloxLanes = std::array<Words, 4>;

/// The vector functions below read and write their arrays in whole groups of this many blocks.
inline constexpr size_t kPhiloxGroup = 8;

PhiloxBlock philox_block(PhiloxState state, uint64_t offset);

/// One group of consecutive blocks.
std::array<PhiloxLanes, 2> philox_group(const PhiloxState& state, uint64_t offset);

/// The words of `blocks` consecutive blocks, in order.
void philox_words(const PhiloxState& state, uint64_t offset, size_t blocks, uint32_t* words);

/// The two uniforms of the block at each offset, in the order in which TensorFlow's rejection
/// samplers take them: that of words 2 and 3 first.
void philox_uniform_pairs(const PhiloxState& state, const uint64_t* offsets, size_t blocks,
                          double* first, double* second);

/// TensorFlow's float64 uniform: a multiple of 2^-52 in [0, 1).
constexpr double uniform_from_words(uint32_t high, uint32_t low) {
  return static_cast<double>(int64_t{high & 0xFFFFF} << 32 | low) * 0x1p-52;
}

}  // namespace nd::kernels
