#include "kernels/random/fast_stream.h"

namespace nd::kernels {
namespace {

/// "nd4wasm" in ASCII: the Philox key that turns seeds into generator keys.
constexpr uint64_t kSeedingKey = 0x6E64347761736D;

/// A block's 128 bits as the key of a new generator.
FastState state_keyed_by(const PhiloxBlock& block) {
  return {uint64_t{block[1]} << 32 | block[0], uint64_t{block[3]} << 32 | block[2], 0};
}

Words rotate_left(Words words, int bits) { return words << bits | words >> (32 - bits); }

Words xoshiro_next(PhiloxLanes& state) {
  auto& [a, b, c, d] = state;
  const Words result = rotate_left(a + d, 7) + a;
  const Words shifted = b << 9;
  c ^= a;
  d ^= b;
  b ^= c;
  a ^= d;
  c ^= shifted;
  d = rotate_left(d, 11);
  return result;
}

}  // namespace

FastState seed_fast_state(uint64_t seed) {
  return state_keyed_by(philox_block({kSeedingKey, seed, 0}, 0));
}

FastState spawn_fast_state(const FastState& parent, uint64_t index) {
  return state_keyed_by(philox_block(FastCall(parent).child_keys(), index));
}

FastCall::FastCall(const FastState& state) {
  const FastState mixed =
      state_keyed_by(philox_block({state.key_low, state.calls, state.key_high}, 0));
  key_ = mixed.key_low;
  tag_ = mixed.key_high;
}

BlockWords::BlockWords(const FastCall& call, size_t block, size_t part)
    : generators_(philox_group(call.block_seeds(),
                               (uint64_t{part} << 32) + uint64_t{block} * kPhiloxGroup)) {}

void BlockWords::fill(uint32_t* words, size_t count) {
  auto [front, back] = generators_;
  for (size_t i = 0; i < count; i += 8) {
    store_lanes(words + i, xoshiro_next(front));
    store_lanes(words + i + 4, xoshiro_next(back));
  }
  generators_ = {front, back};
}

}  // namespace nd::kernels
