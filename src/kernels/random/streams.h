#pragma once

#include <cstdint>
#include <variant>

namespace nd::kernels {

/// A place in TensorFlow's stream: Philox's key and 128-bit counter.
struct PhiloxState {
  uint64_t key = 0;
  uint64_t counter_low = 0;
  uint64_t counter_high = 0;

  void advance(uint64_t blocks) {
    counter_low += blocks;
    counter_high += counter_low < blocks;
  }
};

/// A place in the fast stream. Each sampler call uses one value of `calls`, whatever its size.
struct FastState {
  uint64_t key_low = 0;
  uint64_t key_high = 0;
  uint64_t calls = 0;
};

using StreamState = std::variant<FastState, PhiloxState>;

/// How far a TensorFlow op's counter moves for each element, whatever it used.
inline constexpr uint64_t kBlocksPerElement = 256;

/// Where TensorFlow's stateless ops start for a pair of seeds.
PhiloxState scramble_seeds(uint64_t first, uint64_t second);

FastState seed_fast_state(uint64_t seed);

/// The state of independent child number `index`, spawned at the parent's current place.
FastState spawn_fast_state(const FastState& parent, uint64_t index);

}  // namespace nd::kernels
