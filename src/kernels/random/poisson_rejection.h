#pragma once

#include <cstdint>

#include "kernels/random/chunks.h"
#include "kernels/random/philox.h"

namespace nd::kernels {

/// The elements of a chunk that still lack a count, each with its own run of Philox blocks.
struct PendingDraws {
  size_t size = 0;
  /// Places in the chunk.
  uint32_t places[kDrawChunk];
  /// Each one's next block.
  uint64_t offsets[kDrawChunk + kPhiloxGroup];

  void add(uint32_t place, uint64_t offset) {
    places[size] = place;
    offsets[size++] = offset;
  }

  /// Draws the uniforms of each one's next block.
  void draw_uniforms(const PhiloxState& stream, double* first, double* second) {
    std::fill_n(offsets + size, kPhiloxGroup, 0);
    philox_uniform_pairs(stream, offsets, size, first, second);
  }

  /// Copies entry `from` to `to`, moved on to its next block.
  void carry_over(size_t from, size_t to) {
    places[to] = places[from];
    offsets[to] = offsets[from] + 1;
  }
};

/// How the two streams differ in their use of transformed rejection.
struct RejectionRules {
  /// Whether a proposal adds the rate's whole part last, so that a huge rate does not round it.
  bool split_rate;
  /// Proposals above this are drawn again.
  double largest_count;
  /// Whether v * scale <= P(count), for a count >= 0 and a uniform v. `scale` comes as a fraction.
  bool (*accepts)(double count, double rate, double v, double numerator, double denominator);
};

/// Hörmann's transformed rejection (PTRS, 1993) for finite rates of 10 or more, one Philox block an
/// attempt. `rates` and `counts` are indexed by place. Draws that find no count within a fixed
/// number of attempts stay pending; only `largest_count` can bring that about.
void poisson_by_rejection(const PhiloxState& stream, const RejectionRules& rules,
                          const double* rates, PendingDraws& pending, double* counts);

}  // namespace nd::kernels
