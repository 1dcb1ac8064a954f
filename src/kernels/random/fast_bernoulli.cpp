#include "kernels/random/fast_bernoulli.h"

#include <algorithm>
#include <cmath>

#include "kernels/random/bernoulli.h"
#include "kernels/random/flags.h"
#include "kernels/random/stream_chunk.h"

// An element compares 16 bulk bits with the leading 16 bits of p. Only a tie needs more.
namespace nd::kernels {
namespace {

using Shorts = Vector<uint16_t>;

/// The leading 16 bits of two probabilities, in the low words. Those of 1 are all ones.
Doubles leading_bits(const double* probabilities) {
  const Doubles scaled = round_down(load_lanes(probabilities) * constant<0x1p16>());
  return smaller(scaled, constant<65535.0>()) + constant<0x1p52>();
}

Shorts thresholds_of(const double* p) {
  return bits_as<Shorts>(low_halves(low_words(leading_bits(p), leading_bits(p + 2)),
                                    low_words(leading_bits(p + 4), leading_bits(p + 6))));
}

/// Sets the flags of the elements below their threshold, and returns whether any is level with it.
template <class Thresholds>
bool compare(const uint16_t* leading, size_t count, Thresholds thresholds_at, int16_t* flags) {
  Vector<int16_t> ties{};
  for (size_t i = 0; i < count; i += 8) {
    const Shorts bits = load_lanes(leading + i);
    const Shorts thresholds = thresholds_at(i);
    store_lanes(flags + i, bits < thresholds);
    ties |= bits == thresholds;
  }
  return sign_bits(bits_as<Ints>(ties) != 0) != 0;
}

}  // namespace

bool uniform_is_below(double p, uint16_t leading, NextWord next) {
  // How far p lies above the digits read so far, in units of the last. While that is inside
  // (0, 1) each step is exact and uses up 32 of p's bits, so the loop ends within 34 words.
  double excess = p * 0x1p16 - leading;
  while (excess > 0 && excess < 1) {
    const double scaled = excess * 0x1p32;
    excess = scaled - next();
  }
  return excess > 0;
}

void FastBernoulli::fill_block(size_t block) {
  BlockWords source(call_, block);
  const size_t start = block * kFastBlock;
  for_each_chunk(start, std::min(kFastBlock, out_.count() - start),
                 [&](size_t first, size_t count) { fill_chunk(source, first, count); });
}

void FastBernoulli::fill_chunk(BlockWords& source, size_t first, size_t count) {
  uint32_t words[kDrawChunk / 2];
  source.fill(words, padded(count) / 2);
  const auto* leading = reinterpret_cast<const uint16_t*>(words);
  const double* p = probabilities_.of_chunk(first, count);

  int16_t flags[kDrawChunk];
  const auto shared = [thresholds = thresholds_of(p)](size_t) { return thresholds; };
  const auto own = [p](size_t i) { return thresholds_of(p + i); };
  const bool tied = out_.parameters == 1 ? compare(leading, count, shared, flags)
                                         : compare(leading, count, own, flags);
  for (size_t i = 0; tied && i < count; ++i) {
    if (std::fabs(p[i] * 0x1p16 - leading[i]) > 1) continue;
    ElementWords rest(call_, first + i);
    flags[i] = uniform_is_below(p[i], leading[i], [&] { return rest.next(); }) ? -1 : 0;
  }
  write_flags(flags, first, count, out_);
}

void bernoulli(const FastState& state, ReadParameters probabilities, const Draws& out) {
  split_draws(out, [&](DrawRange range) {
    FastBernoulli sampler(state, probabilities, out);
    for (size_t i = 0; i < fast_block_count(range.count); ++i)
      sampler.fill_block(range.first / kFastBlock + i);
  });
}

}  // namespace nd::kernels
