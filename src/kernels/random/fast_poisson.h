#pragma once

#include <span>

#include "kernels/random/chunks.h"
#include "kernels/random/fast_stream.h"
#include "kernels/random/poisson_table.h"

namespace nd::kernels {

/// One call of poisson() on the fast stream. Its blocks may be filled in any order, each thread
/// with an object of its own.
class FastPoisson {
 public:
  /// With a table for each rate, or none. They only save time.
  FastPoisson(const FastState& state, ReadParameters rates, const Draws& out,
              std::span<const PoissonTable> tables = {})
      : call_(state), rates_(rates, out), out_(out), tables_(tables) {}

  void fill_block(size_t block);

 private:
  void fill_chunk(BlockWords& source, size_t first, size_t count);
  /// Returns whether any count is undecided.
  bool look_up(const uint32_t* words, size_t first, size_t count, int32_t* counts) const;
  /// Finds the counts that the shortcuts left undecided, and writes the chunk.
  void settle_chunk(const double* rates, const uint32_t* words, int32_t* counts, size_t first,
                    size_t count) const;

  FastCall call_;
  ElementParameters rates_;
  Draws out_;
  std::span<const PoissonTable> tables_;
};

}  // namespace nd::kernels
