#pragma once

#include "kernels/math/exp.h"
#include "kernels/math/log.h"

// a^y = 2^(y log2 a). The error before the last rounding is under half an ulp, so a power that the
// type can represent comes out exactly.
namespace nd::kernels::math {

/// (2^exponent (1 + f))^y, to 29 bits and within the range of float.
[[gnu::always_inline]] inline Batch<double> short_power(Batch<double> exponent, Batch<double> f,
                                                        Batch<double> y) {
  const auto s = f / (f + constant<double, 2>());
  // A fit of log2(1 + f) / s for s² in [0, 0.02944].
  const auto logarithm =
      exponent + s * polynomial<2.885390081790148, 0.9617966732756122, 0.5770835961260566,
                                0.41167211547559174, 0.3407403146668123>(s * s);
  const auto z = clamp_magnitude(y * logarithm, constant<double, 160>());
  const auto n = round_to_whole(z);
  const auto r = z - n;
  // A fit of (2^r - 1) / r on [-1/2, 1/2].
  const auto excess =
      r * polynomial<0.6931472023227535, 0.24022648007564185, 0.05550333214947636,
                     0.009618427810632697, 0.001339865154364382, 0.00015355692064740196>(r);
  return (excess + constant<double, 1>()) * power_of_two(n);
}

[[gnu::always_inline]] inline Batch<float> power_of_magnitude(Batch<float> a, Batch<float> y) {
  const LogParts<float> parts = log_parts(a);
  const Widened exponent = widen(parts.exponent);
  const Widened excess = widen(parts.excess);
  const Widened power = widen(y);
  return narrow(short_power(exponent.low, excess.low, power.low),
                short_power(exponent.high, excess.high, power.high));
}

/// An unrounded sum.
struct TwoParts {
  Batch<double> high, low;
};

/// log2(1 + f) to 64 bits, as 2 / (3 ln 2) (3s + s³ + ...) with s = f / (2 + f).
[[gnu::always_inline]] inline TwoParts long_log2_of_excess(Batch<double> f) {
  const auto inverse = constant<double, 1>() / (f + constant<double, 2>());
  // 17 bits have an exact cube.
  const auto head = leading_bits<17>(f * inverse);
  const auto f_head = leading_bits<26>(f);
  const auto tail = (((f - (head + head)) - head * f_head) - head * (f - f_head)) * inverse;
  const auto s = head + tail;
  const auto z = s * s;

  const auto three = constant<double, 3>();
  const auto cube = head * head * head;
  const auto exact_terms = three * head + cube;
  const auto lost = (three * head - exact_terms) + cube;
  const auto tail_terms = tail * (three + (z + head * (s + head)));
  // A fit of (3 atanh(s) - 3s - s³) / s⁵ for z in [0, 0.02944].
  const auto higher_terms =
      z * z * s *
      polynomial<0.6000000000000338, 0.4285714285514882, 0.33333333779971347, 0.272726765437669,
                 0.2308013628911161, 0.1988522032724648, 0.1979454744719853>(z);
  const auto rest = (lost + tail_terms) + higher_terms;

  constexpr double kFactorHigh = 0x1.ec709d8p-1;
  constexpr double kFactorLow = 7.872699542894897e-09;
  const auto high = leading_bits<26>(exact_terms + rest);
  const auto low = (exact_terms - high) + rest;
  return {
      high * constant<double, kFactorHigh>(),
      high * constant<double, kFactorLow>() + low * constant<double, kFactorHigh + kFactorLow>()};
}

/// 2^(high + low), for |high + low| < 2000.
[[gnu::always_inline]] inline Batch<double> long_exp2(Batch<double> high, Batch<double> low) {
  const auto n = round_to_whole(high + low);
  const auto head = leading_bits<26>((high - n) + low);
  const auto tail = ((high - n) - head) + low;
  const auto r_high = head * constant<double, 0x1.62e42f8p-1>();
  const auto r_low = head * constant<double, 1.2996506893889889e-08>() +
                     tail * constant<double, std::numbers::ln2>();
  const auto one = constant<double, 1>();
  const auto linear = one + r_high;
  const auto rest = (((one - linear) + r_high) + r_low) + exp_beyond_linear(r_high + r_low);
  return scale_by_power_of_two(linear + rest, n);
}

[[gnu::always_inline]] inline Batch<double> power_of_magnitude(Batch<double> a, Batch<double> y) {
  const auto [exponent, excess] = log_parts(a);
  const TwoParts fraction = long_log2_of_excess(excess);
  const auto logarithm = exponent + fraction.high;
  const auto head = leading_bits<26>(logarithm);
  const auto tail = ((exponent - head) + fraction.high) + fraction.low;
  const auto y_head = leading_bits<26>(y);
  const auto power = long_exp2(y_head * head, (y - y_head) * head + y * tail);

  const auto estimate = y * logarithm;
  const auto extreme = only_where(estimate > Batch<double>(0), constant<double, kInfinity>());
  return select(abs(estimate) > constant<double, 1100>(), extreme, power);
}

template <class T>
[[gnu::always_inline]] inline Batch<T> pow(Batch<T> x, Batch<T> y) {
  const Batch<T> zero(0);
  const Batch<T> infinity = constant<T, kInfinity>();
  const Batch<T> power = power_of_magnitude(abs(x), y);
  if (all((x > zero) & (x + abs(y) < infinity))) return power;

  const Batch<T> one = constant<T, 1>();
  const Batch<T> half = y * constant<T, 0.5>();
  const Mask<T> whole = trunc(y) == y;
  const Mask<T> odd = whole & (trunc(half) != half);
  const Batch<T> magnitude = select((y == zero) | (abs(x) == one), one, power);
  const Mask<T> complex = (x < zero) & (x > -infinity) & !whole;
  return select(complex, constant<T, kNaN>(), magnitude | only_where(odd, sign_of(x)));
}

/// pow(x, 0.5), which differs from sqrt(x) at -0 and -∞.
template <class T>
[[gnu::always_inline]] inline Batch<T> half_power(Batch<T> x) {
  return abs(select(x == constant<T, -kInfinity>(), x, sqrt(x)));
}

/// pow(x, 1.5) and pow(x, -1.5), as in an inverse-square force. The order of the divisions keeps
/// a step from overflowing unless the result does.
template <class T>
[[gnu::always_inline]] inline Batch<T> three_halves_power(Batch<T> x) {
  return abs(x * half_power(x));
}
template <class T>
[[gnu::always_inline]] inline Batch<T> inverse_three_halves_power(Batch<T> x) {
  return abs(Batch<T>(1) / x / half_power(x));
}

}  // namespace nd::kernels::math
