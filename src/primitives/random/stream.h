#pragma once

#include <optional>
#include <variant>

#include "core/buffer.h"
#include "kernels/random/streams.h"

namespace nd {

/// Where a sampler draws from: a generator of the fast stream, or one node's place in TensorFlow's.
class RandomStream : public RefCounted {
 public:
  using State = kernels::StreamState;

  static Ref<RandomStream> at(const State& state);
  /// Seeded from system entropy if there is no seed.
  static Ref<RandomStream> fast(std::optional<uint64_t> seed);
  /// Seeds (0, 0) mean system entropy.
  static Ref<RandomStream> tensorflow(uint64_t seed, uint64_t seed2);
  /// The generator of calls that name none.
  static const Ref<RandomStream>& global();

  static void destroy(RandomStream* stream) { delete stream; }

  bool is_fast() const { return std::holds_alternative<kernels::FastState>(state); }

  /// An independent fast generator; this one advances.
  Ref<RandomStream> spawn();

  /// Moves past one call: one step of the fast stream, or that many blocks of TensorFlow's.
  void advance(uint64_t philox_blocks);

  /// As a step of any trace that is open, so that each of its runs does it.
  void set_state(const State& value);

  State state;
  /// As for a buffer.
  uint64_t birth = Buffer::clock;
};

}  // namespace nd
