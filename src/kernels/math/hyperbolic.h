#pragma once

#include "kernels/math/exp.h"
#include "kernels/math/log.h"

namespace nd::kernels::math {

template <class T>
[[gnu::always_inline]] inline Batch<T> sinh(Batch<T> x) {
  const Batch<T> a = abs(x);
  const ExpParts<T> parts = exp_parts(a);
  const Batch<T> e = expm1_in_range(parts);
  Batch<T> result = constant<T, 0.5>() * (e + e / (e + constant<T, 1>()));
  const Mask<T> large = a > constant<T, kExpNormalLimit<T>>();
  if (any(large)) [[unlikely]] {
    result = select(large, exp_out_of_range<1>(parts), result);
  }
  return result | sign_of(x);
}

template <class T>
[[gnu::always_inline]] inline Batch<T> cosh(Batch<T> x) {
  const Batch<T> a = abs(x);
  const ExpParts<T> parts = exp_parts(a);
  Batch<T> rising =
      exp_of_reduced<ExpMode::kPrecise>(parts.rest) * (parts.scale * constant<T, 0.5>());
  if (any(a > constant<T, kExpNormalLimit<T>>())) [[unlikely]] {
    rising = exp_out_of_range<1>(parts);
  }
  return rising + constant<T, 0.25>() / rising;
}

template <class T>
[[gnu::always_inline]] inline Batch<T> tanh(Batch<T> x) {
  const Batch<T> sign = sign_of(x);
  const Batch<T> a = at_most(x ^ sign, constant<T, 20>());
  const Batch<T> e = expm1_in_range(exp_parts(a + a));
  return (e / (e + constant<T, 2>())) | sign;
}

/// 1 - tanh²(x), which that formula would make 0 as soon as tanh rounds to 1.
template <class T>
[[gnu::always_inline]] inline Batch<T> tanh_slope(Batch<T> x) {
  const Batch<T> small = exp<T, ExpMode::kPrecise>((x + x) | constant<T, -0.0>());
  const Batch<T> sum = small + constant<T, 1>();
  return constant<T, 4>() * small / (sum * sum);
}

/// From here up, asinh(x) and acosh(x) are ln(1 + x) + ln(2), and x² might overflow.
inline constexpr double kHugeForInverse = 0x1p60;

template <class T>
[[gnu::always_inline]] inline Batch<T> asinh(Batch<T> x) {
  const Batch<T> a = abs(x);
  const Batch<T> one = constant<T, 1>();
  const Mask<T> huge = a > constant<T, kHugeForInverse>();
  const Batch<T> rest = a * a / (one + sqrt(one + a * a));
  const Batch<T> ln2 = constant<T, std::numbers::ln2>();
  return (log1p(a + only_where(!huge, rest)) + only_where(huge, ln2)) | sign_of(x);
}

template <class T>
[[gnu::always_inline]] inline Batch<T> acosh(Batch<T> x) {
  const Batch<T> t = x - constant<T, 1>();
  const Mask<T> huge = x > constant<T, kHugeForInverse>();
  const Batch<T> rest = sqrt(t * t + (t + t));
  const Batch<T> ln2 = constant<T, std::numbers::ln2>();
  const Batch<T> result = log1p(t + only_where(!huge, rest)) + only_where(huge, ln2);
  return select(t < Batch<T>(0), constant<T, kNaN>(), result);
}

template <class T>
[[gnu::always_inline]] inline Batch<T> atanh(Batch<T> x) {
  const Batch<T> a = abs(x);
  return (constant<T, 0.5>() * log1p((a + a) / (constant<T, 1>() - a))) | sign_of(x);
}

}  // namespace nd::kernels::math
