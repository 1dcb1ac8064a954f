#pragma once

#include <span>

#include "kernels/random/draws.h"
#include "kernels/random/streams.h"

namespace nd::kernels {

/// The whole numbers from `low` to `low + span`, modulo 2^64.
struct IntegerRange {
  uint64_t low;
  uint64_t span;
};

/// One range for each of the output's parameters. TensorFlow's stream needs 32 or 64 bits.
void integers(const StreamState& state, std::span<const IntegerRange> ranges, const Draws& out);

/// The first `count` of a random order of the numbers below `size`.
void permutation(const StreamState& state, uint32_t size, uint32_t count, uint32_t* order);

}  // namespace nd::kernels
