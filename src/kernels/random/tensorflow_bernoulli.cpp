#include "kernels/random/bernoulli.h"
#include "kernels/random/chunks.h"
#include "kernels/random/flags.h"
#include "kernels/random/philox.h"

// Element i is 1 if element i of TensorFlow's float32 uniform is below p. That uniform has only 23
// bits, so the one value that straddles p is settled by block N + i, which the run leaves unused.
namespace nd::kernels {
namespace {

/// How far p lies above the word's uniform, in units of 2^-23.
double excess_over(uint32_t word, double p) {
  return p * 0x1p23 - static_cast<int32_t>(word & 0x7FFFFF);
}

/// Sets the flags of the elements surely below p, and returns whether any other may be.
[[gnu::noinline]] bool compare(const uint32_t* words, const double* p, size_t count,
                               int16_t* flags) {
  int straddles = 0;
  for (size_t i = 0; i < count; ++i) {
    const double excess = excess_over(words[i], p[i]);
    flags[i] = excess >= 1 ? -1 : 0;
    straddles |= (excess > 0) != (excess >= 1);
  }
  return straddles != 0;
}

[[gnu::noinline]] void fill_chunk(const PhiloxState& state, const double* p, size_t first,
                                  size_t count, const Draws& out) {
  uint32_t words[kDrawChunk];
  int16_t flags[kDrawChunk];
  philox_words(state, first / 4, (count + 3) / 4, words);
  const bool straddles = compare(words, p, count, flags);
  for (size_t i = 0; straddles && i < count; ++i) {
    const double excess = excess_over(words[i], p[i]);
    if (excess <= 0 || excess >= 1) continue;
    const PhiloxBlock spare = philox_block(state, uint64_t{out.count()} + first + i);
    flags[i] = uniform_from_words(spare[0], spare[1]) < excess ? -1 : 0;
  }
  write_flags(flags, first, count, out);
}

}  // namespace

void bernoulli(const PhiloxState& state, ReadParameters probabilities, const Draws& out) {
  if (out.count() == 0) return;
  ElementParameters parameters(probabilities, out);
  for_each_chunk(0, out.count(), [&](size_t first, size_t count) {
    fill_chunk(state, parameters.of_chunk(first, count), first, count, out);
  });
}

}  // namespace nd::kernels
