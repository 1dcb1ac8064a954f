#pragma once

#include "kernels/random/chunks.h"
#include "kernels/random/fast_stream.h"

namespace nd::kernels {

/// Whether the uniform with these leading 16 bits, and the rest from `next`, is below p. It is
/// exact for every double, and reads only the words that it needs.
bool uniform_is_below(double p, uint16_t leading, NextWord next);

/// One call of bernoulli() on the fast stream. Its blocks may be filled in any order, each thread
/// with an object of its own.
class FastBernoulli {
 public:
  FastBernoulli(const FastState& state, ReadParameters probabilities, const Draws& out)
      : call_(state), probabilities_(probabilities, out), out_(out) {}

  void fill_block(size_t block);

 private:
  void fill_chunk(BlockWords& source, size_t first, size_t count);

  FastCall call_;
  ElementParameters probabilities_;
  Draws out_;
};

}  // namespace nd::kernels
