#pragma once

#include <numbers>

#include "kernels/math/lanes.h"

namespace nd::kernels::math {

/// kQuarters π/2 - angle, with π in two parts.
template <int kQuarters, class T>
[[gnu::always_inline]] inline Batch<T> quarter_turns_minus(Batch<T> angle) {
  constexpr double kLow = by_type<T>(-4.3711390001862426e-08, 6.123233995736766e-17);
  return constant<T, kQuarters * std::numbers::pi / 2>() -
         (angle - constant<T, kQuarters * kLow>());
}

/// asin(a) up to a = 1/2. Beyond it, where asin grows steep, acos(a) = 2 asin(√((1 - a) / 2)).
template <class T>
[[gnu::always_inline]] inline Batch<T> asin_or_acos(Batch<T> a, Mask<T> beyond_half) {
  const Batch<T> z = select(beyond_half, (constant<T, 1>() - a) * constant<T, 0.5>(), a * a);
  const Batch<T> root = sqrt(z);
  const Batch<T> s = select(beyond_half, root + root, a);
  // Fits of (asin(√z) / √z - 1) / z on [0, 1/4].
  if constexpr (kIsFloat<T>) {
    return s + s * z * polynomial<0.16666754, 0.074952416, 0.04547709, 0.024147674, 0.04221842>(z);
  } else {
    return s + s * z *
                   polynomial<0.16666666666665383, 0.07500000000343142, 0.04464285682340162,
                              0.03038195933425965, 0.02237175346054121, 0.017359771921723003,
                              0.013884591539936838, 0.012173318729072055, 0.006510704628719941,
                              0.01957426337911195, -0.016294568286543645, 0.03195926626726363>(z);
  }
}

template <class T>
[[gnu::always_inline]] inline Batch<T> asin(Batch<T> x) {
  const Mask<T> beyond_half = abs(x) > constant<T, 0.5>();
  const Batch<T> angle = asin_or_acos(abs(x), beyond_half);
  return select(beyond_half, quarter_turns_minus<1>(angle), angle) | sign_of(x);
}

template <class T>
[[gnu::always_inline]] inline Batch<T> acos(Batch<T> x) {
  const Mask<T> beyond_half = abs(x) > constant<T, 0.5>();
  const Batch<T> angle = asin_or_acos(abs(x), beyond_half);
  const Batch<T> outer = select(x < Batch<T>(0), quarter_turns_minus<2>(angle), angle);
  return select(beyond_half, outer, quarter_turns_minus<1>(angle | sign_of(x)));
}

/// The angle in [0, π/2] of the point (x, y), where neither is negative.
template <class T>
[[gnu::always_inline]] inline Batch<T> first_quadrant_angle(Batch<T> y, Batch<T> x) {
  const Mask<T> steep = y > x;
  const Batch<T> t = at_most(y, x) / at_least(x, y);
  const Batch<T> z = t * t;
  // Fits of (atan(t) / t - 1) / z on [0, 1].
  Batch<T> terms;
  if constexpr (kIsFloat<T>) {
    terms = polynomial<-0.33333153, 0.19993773, -0.1421106, 0.1066602, -0.07552245, 0.043212194,
                       -0.016368119, 0.002920737>(z);
  } else {
    terms = polynomial<-0.3333333333333307, 0.19999999999951493, -0.14285714282576792,
                       0.11111111007071053, -0.09090907003707485, 0.07692279846816008,
                       -0.06666404112868816, 0.0588052811055573, -0.052535197386341013,
                       0.04722325840623079, -0.042191875055698276, 0.03664206766524687,
                       -0.029904082104695535, 0.021985100550223624, -0.013900769616696911,
                       0.007196636699320027, -0.002884980305949767, 0.0008313415002438544,
                       -0.0001521646936261651, 1.3225420109602664e-05>(z);
  }
  const Batch<T> shallow = t + t * z * terms;
  const Batch<T> angle = select(steep, quarter_turns_minus<1>(shallow), shallow);
  // Also where the ratio is 0 / 0 or ∞ / ∞.
  const Batch<T> diagonal = only_where(x > Batch<T>(0), constant<T, std::numbers::pi / 4>());
  return select(x == y, diagonal, angle);
}

template <class T>
[[gnu::always_inline]] inline Batch<T> atan(Batch<T> x) {
  return first_quadrant_angle(abs(x), constant<T, 1>()) | sign_of(x);
}

template <class T>
[[gnu::always_inline]] inline Batch<T> atan2(Batch<T> y, Batch<T> x) {
  const Batch<T> angle = first_quadrant_angle(abs(y), abs(x));
  const Mask<T> left = (sign_of(x) | constant<T, 1>()) < Batch<T>(0);
  return select(left, quarter_turns_minus<2>(angle), angle) | sign_of(y);
}

}  // namespace nd::kernels::math
