#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/random/chunks.h"
#include "kernels/random/philox.h"

namespace nd::kernels {

/// The elements of a chunk that still lack a value, each with its own run of Philox blocks. A
/// sampler makes one attempt for all of them in each round, so no vector lane waits for another.
struct PendingDraws {
  size_t size = 0;
  /// Places in the chunk.
  uint32_t places[kDrawChunk + kPhiloxGroup];
  /// Each one's next block.
  uint64_t offsets[kDrawChunk + kPhiloxGroup];

  void set(size_t entry, uint32_t place, uint64_t offset) {
    places[entry] = place;
    offsets[entry] = offset;
  }

  /// Draws the uniforms of each one's next block, and pads the list with its first place.
  void draw_uniforms(const PhiloxState& stream, double* first, double* second) {
    std::fill_n(places + size, kPhiloxGroup, places[0]);
    std::fill_n(offsets + size, kPhiloxGroup, 0);
    philox_uniform_pairs(stream, offsets, size, first, second);
  }

  /// Copies entry `from` to `to`, moved on to its next block.
  void carry_over(size_t from, size_t to) { set(to, places[from], offsets[from] + 1); }
};

}  // namespace nd::kernels
