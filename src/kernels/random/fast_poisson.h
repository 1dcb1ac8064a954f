#pragma once

#include <optional>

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
  bool invert_undecided(const double* rates, const uint32_t* words, size_t first, size_t count,
                        int32_t* counts) const;
  void write_with_large_rates(const double* rates, const int32_t* inverted, size_t first,
                              size_t count) const;

  FastCall call_;
  ElementParameters rates_;
  Draws out_;
  std::optional<PoissonTable> table_;
};

}  // namespace nd::kernels
