#include "kernels/random/poisson_estimate.h"

#include <algorithm>
#include <array>

#include "kernels/random/chunks.h"
#include "kernels/random/index_list.h"
#include "kernels/random/poisson_inversion.h"
#include "kernels/random/rough_math.h"

// Both estimates work in float32 and know their error. A draw that comes within that error of a
// step of the distribution function stays undecided, so their rounding never shows in a count.
namespace nd::kernels {
namespace {

/// Smaller rates add up the distribution's terms; larger ones use an asymptotic expansion.
constexpr float kExpansionFrom = 10;
constexpr float kInversionBelow = kPoissonInversionBelow;

/// The standard normal quantile of each word's uniform u, or NaN beyond 3.76 in magnitude.
void normal_quantiles(const uint32_t* words, size_t count, float* quantiles) {
  // Two loops, since the processor cannot overlap turns of one with so long a chain of steps.
  // The first finds t = -ln(4u(1 - u)) / 4 - 1.
  for (size_t i = 0; i < count; i += 4) {
    const auto word = bits_as<Ints>(load_lanes(words + i));
    const Floats twice_tail = polynomial<0x1p-31F, 0x1p-32F>(as_floats(word ^ (word >> 31)));
    const Floats log = binary_log(twice_tail * (constant<2.0F>() - twice_tail));
    store_lanes(quantiles + i, polynomial<-0.173286795F, -1.0F>(log));
  }
  // The second applies a least-squares fit of quantile / (2u - 1) for |t| <= 1.
  for (size_t i = 0; i < count; i += 4) {
    const Floats t = load_lanes(quantiles + i);
    const Floats even = polynomial<0.00053342487F, -0.00312513372F, 0.00281117212F, 0.0430427504F,
                                   -0.163394458F, 2.62871064F>(t * t);
    const Floats odd =
        polynomial<-0.000186582042F, 0.0048720275F, -0.0227790798F, -0.0184085398F, 1.29176661F>(t *
                                                                                                 t);
    const auto centred = bits_as<Ints>(load_lanes(words + i) ^ constant<0x80000000>());
    const Floats quantile = as_floats(centred) * constant<0x1p-31F>() * (even + t * odd);
    store_lanes(quantiles + i, nan_unless(t <= constant<1.0F>(), quantile));
  }
}

/// A chunk's rates in float32.
struct NarrowRates {
  /// Negative rates are raised to 0.
  float value[kDrawChunk];
  /// The nearest whole number and the rest, which a large rate's `value` would blur.
  uint32_t whole[kDrawChunk];
  float fraction[kDrawChunk];
  /// How many are below kExpansionFrom, and how many below kPoissonInversionBelow.
  size_t small;
  size_t invertible;
};

void narrow_rates(const double* rates, size_t count, NarrowRates& narrow) {
  const Doubles rounder = constant<kDoubleRounder>();
  Ints small{};
  Ints invertible{};
  for (size_t i = 0; i < count; i += 4) {
    const Doubles front = load_lanes(rates + i);
    const Doubles back = load_lanes(rates + i + 2);
    const Floats rate = to_floats(front, back);
    store_lanes(narrow.value + i, bits_as<Floats>(bits_as<Ints>(rate) & ~(rate < 0)));
    store_lanes(narrow.whole + i, low_words(front + rounder, back + rounder));
    store_lanes(narrow.fraction + i,
                to_floats(front - (front + rounder - rounder), back - (back + rounder - rounder)));
    small -= rate < constant<kExpansionFrom>();
    invertible -= rate < constant<kInversionBelow>();
  }
  narrow.small = __builtin_reduce_add(small);
  narrow.invertible = __builtin_reduce_add(invertible);
}

/// The Cornish-Fisher expansion of the Poisson quantile in the normal one, w, as in Giles's
/// poissinv (2016). Small rates get meaningless counts.
void expand_quantiles(const NarrowRates& rates, const float* normals, size_t count,
                      int32_t* counts) {
  float inverse_roots[kDrawChunk];
  for (size_t i = 0; i < count; i += 4) {
    store_lanes(inverse_roots + i, constant<1.0F>() / square_root(load_lanes(rates.value + i)));
  }
  for (size_t i = 0; i < count; i += 4) {
    const Floats rate = load_lanes(rates.value + i);
    const Floats inverse_root = load_lanes(inverse_roots + i);
    const Floats root = rate * inverse_root;
    const Floats inverse = inverse_root * inverse_root;
    const Floats w = load_lanes(normals + i);
    const Floats w2 = w * w;
    // Half a count is taken off this term, so that rounding to nearest gives the floor.
    const Floats skew = polynomial<1.0F / 6, 1.0F / 3 - 0.5F>(w2);
    const Floats first_order = w * inverse_root * polynomial<-1.0F / 72, -1.0F / 36>(w2);
    const Floats second_order = inverse * polynomial<1.0F / 270, 7.0F / 810, -8.0F / 405>(w2);
    const Floats offset =
        (root * w + load_lanes(rates.fraction + i)) + ((skew + first_order) + second_order);
    // Measured from rate 10 up, the terms left out are below 0.012 (1 + w^4) rate^-1.5.
    const Floats truncation = polynomial<0.016F, 0.016F>(w2 * w2) * (inverse * inverse_root);
    const Floats safe_distance = polynomial<-4e-6F, 0.5F - 8e-6F>(root) - truncation;

    const Floats rounder = constant<kFloatRounder>();
    const Floats nearest = offset + rounder;
    const Ints decided = (absolute(offset - (nearest - rounder)) < safe_distance) &
                         (rate < constant<kInversionBelow>());
    const Words sum =
        load_lanes(rates.whole + i) + (bits_as<Words>(nearest) - bits_as<Words>(rounder));
    store_lanes(counts + i, bits_as<Ints>(sum) | ~decided);
  }
}

/// Subtracts P(0), P(1), ... from four uniforms, and counts the steps that leave them positive.
class TermWalk {
 public:
  TermWalk(const float* rates, const uint32_t* words)
      : rate_(load_lanes(rates)),
        term_(exp_of_negative(rate_)),
        remainder_(polynomial<0x1p-31F, kError>(as_floats(bits_as<Ints>(load_lanes(words) >> 1)))) {
  }

  void step(Floats inverse_of_next_count) {
    remainder_ -= term_;
    term_ *= rate_ * inverse_of_next_count;
    steps_overdrawn_ -= remainder_ < 0;
    // Unsigned bits order positive floats by size, and put the negative ones last.
    closest_ = smaller(closest_, bits_as<Words>(remainder_));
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
void walk_terms(const float* rates, const uint32_t* words, size_t count, int32_t* counts) {
  constexpr int32_t kMaxSteps = 32;
  constexpr int32_t kStepsPerCheck = 4;
  static constexpr auto kInverses = [] {
    std::array<float, kMaxSteps> inverses{};
    for (int32_t i = 0; i < kMaxSteps; ++i) inverses[i] = 1.0F / static_cast<float>(i + 1);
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
    } while (steps < kMaxSteps && sign_bits(a.finished() & b.finished()) != 0xF);
    store_lanes(counts + i, a.counts(steps));
    store_lanes(counts + i + 4, b.counts(steps));
  }
}

/// Packs the small rates together, so that no lane of their walk is idle.
void walk_small_rates(const float* rates, const uint32_t* words, size_t count, int32_t* counts) {
  uint32_t places[kDrawChunk];
  const size_t size = list_indices(
      count, [rates](size_t i) { return load_lanes(rates + i) < constant<kExpansionFrom>(); },
      places);
  float small_rates[kDrawChunk + kDrawGroup];
  uint32_t small_words[kDrawChunk + kDrawGroup];
  int32_t small_counts[kDrawChunk];
  for (size_t i = 0; i < size; ++i) {
    small_rates[i] = rates[places[i]];
    small_words[i] = words[places[i]];
  }
  std::fill_n(small_rates + size, kDrawGroup, 0);
  std::fill_n(small_words + size, kDrawGroup, 0);
  walk_terms(small_rates, small_words, size, small_counts);
  for (size_t i = 0; i < size; ++i) counts[places[i]] = small_counts[i];
}

}  // namespace

void estimate_poisson(const double* rates, const uint32_t* words, size_t count, int32_t* counts) {
  count = padded(count);
  NarrowRates narrow;
  narrow_rates(rates, count, narrow);
  if (narrow.small == count) return walk_terms(narrow.value, words, count, counts);

  if (narrow.invertible > narrow.small) {
    float normals[kDrawChunk];
    normal_quantiles(words, count, normals);
    expand_quantiles(narrow, normals, count, counts);
  } else {
    std::fill_n(counts, count, kUndecided);
  }
  if (narrow.small > 0) walk_small_rates(narrow.value, words, count, counts);
}

}  // namespace nd::kernels
