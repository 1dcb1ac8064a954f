#include "kernels/random/bernoulli.h"
#include "kernels/random/chunks.h"
#include "kernels/random/flags.h"
#include "kernels/random/philox.h"
#include "kernels/random/stream_chunk.h"

// Element i is 1 if element i of TensorFlow's float32 uniform is below p. That uniform has only 23
// bits, so the one value that straddles p is settled by block N + i, which the run leaves unused.
namespace nd::kernels {
namespace {

constexpr uint32_t kFractionMask = 0x7FFFFF;

/// floor(2^23 p) of two probabilities, in the low words.
Doubles leading_bits(const double* p) {
  return round_down(load_lanes(p) * constant<0x1p23>()) + constant<0x1p52>();
}

/// Sets the flags of the elements below p's leading bits, and returns whether any is level.
bool compare(const uint32_t* words, const double* p, size_t count, int16_t* flags) {
  Ints ties{};
  const auto below = [&](size_t i) -> Ints {
    const auto bits = bits_as<Ints>(load_lanes(words + i) & constant<kFractionMask>());
    const auto thresholds = bits_as<Ints>(low_words(leading_bits(p + i), leading_bits(p + i + 2)));
    ties |= bits == thresholds;
    return bits < thresholds;
  };
  for (size_t i = 0; i < count; i += 8) {
    const Ints front = below(i);
    store_lanes(flags + i, low_halves(front, below(i + 4)));
  }
  return sign_bits(ties) != 0;
}

void fill_chunk(const PhiloxState& state, const double* p, size_t first, size_t count,
                const Draws& out) {
  uint32_t words[kDrawChunk];
  int16_t flags[kDrawChunk];
  philox_words(state, first / 4, (count + 3) / 4, words);
  const bool tied = compare(words, p, count, flags);
  for (size_t i = 0; tied && i < count; ++i) {
    const double excess = p[i] * 0x1p23 - (words[i] & kFractionMask);
    if (excess <= 0 || excess >= 1) continue;
    const PhiloxBlock spare = philox_block(state, uint64_t{out.count()} + first + i);
    flags[i] = uniform_from_words(spare[0], spare[1]) < excess ? -1 : 0;
  }
  write_flags(flags, first, count, out);
}

}  // namespace

void bernoulli(const PhiloxState& state, ReadParameters probabilities, const Draws& out) {
  split_draws(out, [&](DrawRange range) {
    ElementParameters parameters(probabilities, out);
    for_each_chunk(range.first, range.count, [&](size_t first, size_t count) {
      fill_chunk(state, parameters.of_chunk(first, count), first, count, out);
    });
  });
}

}  // namespace nd::kernels
