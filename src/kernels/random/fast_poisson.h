#pragma once

#include <vector>

#include "kernels/random/chunks.h"
#include "kernels/random/fast_stream.h"
#include "kernels/random/poisson_table.h"

namespace nd::kernels {

/// One call of poisson() on the fast stream. Its blocks may be filled in any order, each thread
/// with an object of its own.
class FastPoisson {
 public:
  FastPoisson(const FastState& state, ReadParameters rates, const Draws& out);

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
  /// One for each rate if there are few rates and many samples; otherwise none.
  std::vector<PoissonTable> tables_;
};

}  // namespace nd::kernels
