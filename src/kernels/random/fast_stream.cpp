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

BlockWords::BlockWords(const FastCall& call, size_t block) {
  const uint64_t first = uint64_t{block} * 4;
  const uint64_t offsets[4] = {first, first + 1, first + 2, first + 3};
  state_ = philox_lanes(call.block_seeds(), offsets);
}

void BlockWords::fill(uint32_t* words, size_t count) {
  auto [a, b, c, d] = state_;
  for (size_t i = 0; i < count; i += 4) {
    store_lanes(words + i, rotate_left(a + d, 7) + a);
    const Words shifted = b << 9;
    c ^= a;
    d ^= b;
    b ^= c;
    a ^= d;
    c ^= shifted;
    d = rotate_left(d, 11);
  }
  state_ = {a, b, c, d};
}

}  // namespace nd::kernels
