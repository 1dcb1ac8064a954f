#include "kernels/random/poisson_estimate.h"

#include "kernels/random/chunks.h"
#include "kernels/random/frozen_math.h"
#include "kernels/random/lanes.h"
#include "kernels/random/poisson_inversion.h"

// Both estimates work in float32 and know their error. A draw that comes within that error of a
// step of the distribution function stays undecided, so their rounding never shows in a count.
namespace nd::kernels {
namespace {

/// Smaller rates add up the distribution's terms; larger ones use an asymptotic expansion.
constexpr float kExpansionFrom = 10;

/// Adding this rounds a double to a whole number, and leaves that in its low word.
constexpr double kDoubleRounder = 0x1.8p52;
constexpr float kFloatRounder = 0x1.8p23F;

Floats as_floats(Ints values) { return __builtin_convertvector(values, Floats); }

Ints rounded_value(Floats with_rounder) {
  return bits_as<Ints>(with_rounder) - bits_as<int32_t>(kFloatRounder);
}

Floats absolute(Floats x) { return as_vector(xsimd::abs(as_batch<float>(x))); }
Floats square_root(Floats x) { return as_vector(xsimd::sqrt(as_batch<float>(x))); }

/// log2(x) for normal x > 0.
Floats binary_log(Floats x) {
  constexpr float kAtanhSeries[] = {0.431735891F, 0.576714384F, 0.961798848F, 2.88539008F};
  const Ints exponent = (bits_as<Ints>(x) - bits_as<int32_t>(0.70710678F)) >> 23;
  const auto fraction = bits_as<Floats>(bits_as<Ints>(x) - (exponent << 23));
  const Floats s = (fraction - 1) / (fraction + 1);
  return as_floats(exponent) + s * polynomial(s * s, kAtanhSeries);
}

/// exp(-x) for 0 <= x <= kExpansionFrom.
Floats exp_of_negative(Floats x) {
  constexpr float kSeries[] = {1.0F / 720, 1.0F / 120, 1.0F / 24, 1.0F / 6, 0.5F, 1, 1};
  const Floats exponent = x * -1.44269504F + kFloatRounder;
  const Floats r = (exponent - kFloatRounder) * -0.693147181F - x;
  return bits_as<Floats>(bits_as<Ints>(polynomial(r, kSeries)) + (rounded_value(exponent) << 23));
}

/// The standard normal quantile of each word's uniform, or NaN beyond 3.76 in magnitude.
[[gnu::noinline]] void normal_quantiles(const uint32_t* words, size_t count, float* quantiles) {
  // A least-squares fit of quantile / (2u - 1) in t = -ln(4u(1 - u)) / 4 - 1, for |t| <= 1.
  constexpr float kFit[] = {0.00053342487F, -0.000186582042F, -0.00312513372F, 0.0048720275F,
                            0.00281117212F, -0.0227790798F,   0.0430427504F,   -0.0184085398F,
                            -0.163394458F,  1.29176661F,      2.62871064F};
  for (size_t i = 0; i < count; i += 4) {
    const auto word = bits_as<Ints>(load_lanes(words + i));
    const Floats twice_tail = (as_floats(word ^ (word >> 31)) + 0.5F) * 0x1p-31F;
    store_lanes(quantiles + i, binary_log(twice_tail * (2 - twice_tail)) * -0.173286795F - 1);
  }
  // A loop of its own: one long chain of dependent steps would stall the processor.
  for (size_t i = 0; i < count; i += 4) {
    const Floats t = load_lanes(quantiles + i);
    const Floats centred = as_floats(bits_as<Ints>(load_lanes(words + i) ^ 0x80000000)) * 0x1p-31F;
    store_lanes(quantiles + i,
                bits_as<Floats>(bits_as<Ints>(centred * polynomial(t, kFit)) | (t > 1)));
  }
}

/// The Cornish-Fisher expansion of the Poisson quantile, as in Giles's poissinv (2016). Smaller
/// rates get meaningless counts.
[[gnu::noinline]] void expand_quantiles(const double* rates, const float* normals, size_t count,
                                        int32_t* counts) {
  for (size_t i = 0; i < count; i += 4) {
    const Doubles front = load_lanes(rates + i);
    const Doubles back = load_lanes(rates + i + 2);
    const Floats rate = to_floats(front, back);
    // The rate's whole part stays out of the float32 sum, which it would blur.
    const Doubles front_whole = front + kDoubleRounder;
    const Doubles back_whole = back + kDoubleRounder;
    const Floats rate_fraction =
        to_floats(front - (front_whole - kDoubleRounder), back - (back_whole - kDoubleRounder));

    const Floats root = square_root(rate);
    const Floats inverse_root = 1 / root;
    const Floats w = load_lanes(normals + i);
    const Floats w2 = w * w;
    const Floats w4 = w2 * w2;
    const Floats first_order = w * (w2 * (-1.0F / 72) - 1.0F / 36);
    const Floats second_order = w4 * (1.0F / 270) + (w2 * (7.0F / 810) - 8.0F / 405);
    // Half a count is taken off, so that rounding to nearest gives the floor.
    const Floats offset = (root * w + (rate_fraction + (w2 - 1) * (1.0F / 6))) +
                          inverse_root * (first_order + inverse_root * second_order);
    // Measured from rate 10 up, the terms left out are below 0.012 (1 + w^4) rate^-1.5.
    const Floats error =
        (w4 + 1) * 0.016F * (inverse_root * inverse_root * inverse_root) + (root + 2) * 4e-6F;

    const Floats nearest = offset + kFloatRounder;
    const Ints decided = (absolute(offset - (nearest - kFloatRounder)) + error < 0.5F) &
                         (rate < static_cast<float>(kPoissonInversionBelow));
    const Words sum = low_words(front_whole, back_whole) + bits_as<Words>(nearest) -
                      bits_as<uint32_t>(kFloatRounder);
    store_lanes(counts + i, bits_as<Ints>(sum) | ~decided);
  }
}

/// Subtracts P(0), P(1), ... from four uniforms, and counts the steps that leave them positive.
class TermWalk {
 public:
  TermWalk(const float* rates, const uint32_t* words)
      : rate_(load_lanes(rates)),
        term_(exp_of_negative(rate_)),
        remainder_(as_floats(bits_as<Ints>(load_lanes(words) >> 1)) * 0x1p-31F + kError) {}

  void step(Floats inverse_of_next_count) {
    remainder_ -= term_;
    term_ *= rate_ * inverse_of_next_count;
    steps_overdrawn_ -= remainder_ < 0;
    // Unsigned bits order positive floats by size, and put the negative ones last.
    closest_ = __builtin_elementwise_min(closest_, bits_as<Words>(remainder_));
  }

  Ints finished() const { return remainder_ < 0; }

  Ints counts(int32_t steps) const {
    const Ints decided = finished() & (closest_ > bits_as<uint32_t>(2 * kError));
    return (steps - steps_overdrawn_) | ~decided;
  }

 private:
  /// Bounds a remainder's error. The uniform is raised by as much, so that a near miss on either
  /// side of a step leaves a small positive remainder.
  static constexpr float kError = 4e-6F;

  Floats rate_;
  Floats term_;
  Floats remainder_;
  Ints steps_overdrawn_{};
  Words closest_ = ~Words{};
};

/// For rates from 0 to kExpansionFrom.
[[gnu::noinline]] void walk_terms(const float* rates, const uint32_t* words, size_t count,
                                  int32_t* counts) {
  constexpr int32_t kMostSteps = 32;
  constexpr int32_t kStepsPerCheck = 4;
  static constexpr auto kInverses = [] {
    std::array<float, kMostSteps> inverses{};
    for (int32_t i = 0; i < kMostSteps; ++i) inverses[i] = 1.0F / static_cast<float>(i + 1);
    return inverses;
  }();
  for (size_t i = 0; i < count; i += 8) {
    TermWalk a(rates + i, words + i);
    TermWalk b(rates + i + 4, words + i + 4);
    int32_t steps = 0;
#pragma clang loop unroll(disable)
    do {
      for (int32_t j = 0; j < kStepsPerCheck; ++j) {
        const Floats inverse = as_vector(Batch<float>(kInverses[steps++]));
        a.step(inverse);
        b.step(inverse);
      }
    } while (steps < kMostSteps && sign_bits(a.finished() & b.finished()) != 0xF);
    store_lanes(counts + i, a.counts(steps));
    store_lanes(counts + i + 4, b.counts(steps));
  }
}

/// Writes the rates as float32, raising negative ones to 0, and returns how many are small.
[[gnu::noinline]] size_t narrow_rates(const double* rates, size_t count, float* narrowed) {
  Ints small{};
  for (size_t i = 0; i < count; i += 4) {
    const Floats rate = to_floats(load_lanes(rates + i), load_lanes(rates + i + 2));
    store_lanes(narrowed + i, bits_as<Floats>(bits_as<Ints>(rate) & ~(rate < 0)));
    small -= rate < kExpansionFrom;
  }
  return small[0] + small[1] + small[2] + small[3];
}

/// Packs the small rates together, so that no lane of their walk is idle.
[[gnu::noinline]] void walk_small_rates(const float* rates, const uint32_t* words, size_t count,
                                        int32_t* counts) {
  uint32_t places[kDrawChunk];
  size_t size = 0;
#pragma clang loop unroll_count(4)
  for (size_t i = 0; i < count; ++i) {
    places[size] = i;
    size += rates[i] < kExpansionFrom;
  }
  float small_rates[kDrawChunk];
  uint32_t small_words[kDrawChunk];
  int32_t small_counts[kDrawChunk];
  for (size_t i = 0; i < padded(size); ++i) {
    const uint32_t place = places[i < size ? i : 0];
    small_rates[i] = rates[place];
    small_words[i] = words[place];
  }
  walk_terms(small_rates, small_words, size, small_counts);
  for (size_t i = 0; i < size; ++i) counts[places[i]] = small_counts[i];
}

}  // namespace

void estimate_poisson(const double* rates, const uint32_t* words, size_t count, int32_t* counts) {
  count = padded(count);
  float narrowed[kDrawChunk];
  const size_t small = narrow_rates(rates, count, narrowed);
  if (small == count) return walk_terms(narrowed, words, count, counts);

  float normals[kDrawChunk];
  normal_quantiles(words, count, normals);
  expand_quantiles(rates, normals, count, counts);
  if (small > 0) walk_small_rates(narrowed, words, count, counts);
}

}  // namespace nd::kernels
