#pragma once

#include <numbers>

#include "kernels/math/lanes.h"

namespace nd::kernels::math {

/// ln 2 in two parts, the first short enough that its product with any exponent is exact.
template <class T>
inline constexpr double kLn2High = by_type<T>(0x1.62e4p-1, 0x1.62e42fefa2p-1);
template <class T>
inline constexpr double kLn2Low = by_type<T>(1.4286068203094173e-06, 7.371002565167799e-13);

/// Within this distance of 0, exp is a normal number.
template <class T>
inline constexpr double kExpNormalLimit = by_type<T>(87, 708);

/// e^r - 1 - r, for |r| <= ln(2) / 2.
template <class T>
[[gnu::always_inline]] inline Batch<T> exp_beyond_linear(Batch<T> r) {
  // Fits of (e^r - 1 - r) / r².
  if constexpr (kIsFloat<T>) {
    return r * r * polynomial<0.49999997, 0.16666543, 0.0416672, 0.008366538, 0.0013882528>(r);
  } else {
    return r * r *
           polynomial<0.5, 0.16666666666666677, 0.04166666666666651, 0.008333333333321669,
                      0.0013888888888962442, 0.0001984126988603241, 2.480158717241866e-05,
                      2.7557244299226024e-06, 2.7557402714393003e-07, 2.5109007538570384e-08,
                      2.0875321140433062e-09>(r);
  }
}

/// kPrecise is for callers that add roundings of their own.
enum class ExpMode : uint8_t { kFast, kPrecise };

/// e^r for |r| <= ln(2) / 2.
template <ExpMode kMode, class T>
[[gnu::always_inline]] inline Batch<T> exp_of_reduced(Batch<T> r) {
  const Batch<T> one = constant<T, 1>();
  if constexpr (kMode == ExpMode::kPrecise) {
    return (r + exp_beyond_linear(r)) + one;
  } else if constexpr (kIsFloat<T>) {
    // One term fewer: a fifth faster, for two more ulps. The fit is held to round exp(1) to e.
    return multiply_add(r * r, polynomial<0.49999064, 0.16666651, 0.041903805, 0.008336819>(r),
                        r + one);
  } else {
    return (r + one) + exp_beyond_linear(r);
  }
}

/// x as exponent ln(2) + rest.
template <class T>
struct ExpParts {
  Batch<T> exponent;
  Batch<T> scale;  ///< 2^exponent, where that is a normal number.
  Batch<T> rest;
};

template <class T>
[[gnu::always_inline]] inline ExpParts<T> exp_parts(Batch<T> x) {
  const Batch<T> rounder = constant<T, kRounder<T> + kExponentBias<T>>();
  const Batch<T> biased = multiply_add(x, constant<T, std::numbers::log2e>(), rounder);
  const Batch<T> n = biased - rounder;
  const Batch<T> rough = multiply_add(n, constant<T, -kLn2High<T>>(), x);
  const Batch<T> r = multiply_add(n, constant<T, -kLn2Low<T>>(), rough);
  return {n, shift_to_exponent(biased), r};
}

/// x 2^n for a whole n of up to twice the normal range, so it may overflow or be subnormal.
template <class T>
[[gnu::always_inline]] inline Batch<T> scale_by_power_of_two(Batch<T> x, Batch<T> n) {
  const Batch<T> half = round_to_whole(n * constant<T, 0.5>());
  return x * power_of_two(half) * power_of_two(n - half);
}

/// Likewise for any n, even where x is the meaningless rest of a huge argument.
template <class T>
[[gnu::always_inline]] inline Batch<T> scale_or_saturate(Batch<T> x, Batch<T> n) {
  const Batch<T> extreme = only_where(n > Batch<T>(0), constant<T, kInfinity>());
  return select(abs(n) > constant<T, by_type<T>(160, 1100)>(), extreme,
                scale_by_power_of_two(x, n));
}

/// e^x for |x| <= kExpNormalLimit.
template <class T>
[[gnu::always_inline]] inline Batch<T> exp_in_range(Batch<T> x) {
  const ExpParts<T> parts = exp_parts(x);
  return exp_of_reduced<ExpMode::kFast>(parts.rest) * parts.scale;
}

/// e^x - 1 for |x| <= kExpNormalLimit.
template <class T>
[[gnu::always_inline]] inline Batch<T> expm1_in_range(const ExpParts<T>& parts) {
  const Batch<T> excess = parts.rest + exp_beyond_linear(parts.rest);
  return excess * parts.scale + (parts.scale - constant<T, 1>());
}

/// e^x / 2^kHalvings for any x, from the arithmetic that expm1_in_range has done already.
template <int kHalvings, class T>
[[gnu::always_inline]] inline Batch<T> exp_out_of_range(const ExpParts<T>& parts) {
  const Batch<T> fraction = exp_of_reduced<ExpMode::kPrecise>(parts.rest);
  return scale_or_saturate(fraction, parts.exponent - constant<T, kHalvings>());
}

template <class T, ExpMode kMode = ExpMode::kFast>
[[gnu::always_inline]] inline Batch<T> exp(Batch<T> x) {
  const ExpParts<T> parts = exp_parts(x);
  const Batch<T> fraction = exp_of_reduced<kMode>(parts.rest);
  if (any(abs(x) > constant<T, kExpNormalLimit<T>>())) [[unlikely]] {
    return scale_or_saturate(fraction, parts.exponent);
  }
  return fraction * parts.scale;
}

template <class T>
[[gnu::always_inline]] inline Batch<T> exp2(Batch<T> x) {
  x = clamp_magnitude(x, constant<T, by_type<T>(160, 1100)>());
  const Batch<T> n = round_to_whole(x);
  const Batch<T> r = (x - n) * constant<T, std::numbers::ln2>();
  return scale_by_power_of_two(exp_of_reduced<ExpMode::kPrecise>(r), n);
}

template <class T>
[[gnu::always_inline]] inline Batch<T> expm1(Batch<T> x) {
  const Batch<T> limit = constant<T, kExpNormalLimit<T>>();
  const ExpParts<T> parts = exp_parts(at_least(x, constant<T, -40>()));
  const Batch<T> result = expm1_in_range(parts) | sign_of(x);
  if (any(x > limit)) [[unlikely]] {
    return select(x > limit, exp_out_of_range<0>(parts), result);
  }
  return result;
}

template <class T>
[[gnu::always_inline]] inline Batch<T> sigmoid(Batch<T> x) {
  const Batch<T> one = constant<T, 1>();
  const Batch<T> small = exp<T, ExpMode::kPrecise>(x | constant<T, -0.0>());
  return select(x < Batch<T>(0), small, one) / (one + small);
}

}  // namespace nd::kernels::math
