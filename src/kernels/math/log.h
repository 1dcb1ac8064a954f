#pragma once

#include <bit>
#include <numbers>

#include "kernels/math/exp.h"

namespace nd::kernels::math {

/// x as 2^exponent (1 + excess), with 1 + excess in [√½, √2). The excess is always finite. The
/// exponent is the logarithm itself where that is infinite or NaN.
template <class T>
struct LogParts {
  Batch<T> exponent;
  Batch<T> excess;
};

template <class T>
[[gnu::always_inline]] inline LogParts<T> log_parts_of_normal(Batch<T> x) {
  constexpr auto kRootHalf = std::bit_cast<Bits<T>>(static_cast<T>(std::numbers::sqrt2 / 2));
  constexpr auto kOne = std::bit_cast<Bits<T>>(T{1});
  constexpr Bits<T> kFractionMask = (Bits<T>{1} << kFractionBits<T>)-1;
  // The sum carries into the exponent field from √2 up.
  const auto bits = to_bits(x) + constant<Bits<T>, kOne - kRootHalf>();
  const auto fraction =
      (bits & constant<Bits<T>, kFractionMask>()) + constant<Bits<T>, kRootHalf>();
  const Batch<T> biased = from_bits<T>(bits >> kFractionBits<T>) | constant<T, kRounder<T>>();
  return {biased - constant<T, kRounder<T> + kExponentBias<T>>(),
          from_bits<T>(fraction) - constant<T, 1>()};
}

template <class T>
[[gnu::always_inline]] inline LogParts<T> log_parts(Batch<T> x) {
  const Batch<T> smallest = constant<T, std::numeric_limits<T>::min()>();
  const Batch<T> infinity = constant<T, kInfinity>();
  if (all((x >= smallest) & (x < infinity))) [[likely]] {
    return log_parts_of_normal(x);
  }
  const Batch<T> zero(0);
  const Batch<T> shift = only_where(x < smallest, constant<T, 64>());
  const LogParts<T> parts = log_parts_of_normal(x * power_of_two(shift));
  const Batch<T> special = select(x == zero, -infinity, sqrt(x));
  return {select((x > zero) & (x < infinity), parts.exponent - shift, special), parts.excess};
}

/// ln(1 + f) for the excess f of LogParts, as 2 atanh(s) with s = f / (2 + f). Since 2s = f - sf,
/// the rounding of s touches only a small correction to f.
template <class T>
[[gnu::always_inline]] inline Batch<T> log_of_excess(Batch<T> f) {
  const Batch<T> s = f / (f + constant<T, 2>());
  const Batch<T> z = s * s;
  // Fits of (2 atanh(s) / s - 2) / z for z in [0, 0.02944].
  if constexpr (kIsFloat<T>) {
    return f - s * (f - z * polynomial<0.66666776, 0.3997754, 0.29871845>(z));
  } else {
    return f - s * (f - z * polynomial<0.6666666666666734, 0.39999999999414393, 0.2857142874246054,
                                       0.22222198564944462, 0.1818356478836998, 0.15314037936958524,
                                       0.14796083282880568>(z));
  }
}

/// exponent ln(2) + rest.
template <class T>
[[gnu::always_inline]] inline Batch<T> add_octaves(Batch<T> exponent, Batch<T> rest) {
  return exponent * constant<T, kLn2High<T>>() + (exponent * constant<T, kLn2Low<T>>() + rest);
}

template <class T>
[[gnu::always_inline]] inline Batch<T> log(Batch<T> x) {
  const LogParts<T> parts = log_parts(x);
  return add_octaves(parts.exponent, log_of_excess(parts.excess));
}

template <class T>
[[gnu::always_inline]] inline Batch<T> log2(Batch<T> x) {
  const LogParts<T> parts = log_parts(x);
  return parts.exponent + log_of_excess(parts.excess) * constant<T, std::numbers::log2e>();
}

template <class T>
[[gnu::always_inline]] inline Batch<T> log10(Batch<T> x) {
  // log10(2) in two parts.
  const Batch<T> high = constant<T, by_type<T>(0x1.344p-2, 0x1.34413509f4p-2)>();
  const Batch<T> low = constant<T, by_type<T>(4.605038981195214e-06, 8.241712586023572e-13)>();
  const LogParts<T> parts = log_parts(x);
  const Batch<T> rest = log_of_excess(parts.excess) * constant<T, std::numbers::log10e>();
  return parts.exponent * high + (parts.exponent * low + rest);
}

template <class T>
[[gnu::always_inline]] inline Batch<T> log1p(Batch<T> x) {
  const Batch<T> one = constant<T, 1>();
  const Batch<T> sum = one + x;
  const LogParts<T> parts = log_parts(sum);
  // What rounding the sum took from its logarithm. NaN where the logarithm is infinite.
  const Batch<T> lost = (x - (sum - one)) / sum;
  const Batch<T> rest = log_of_excess(parts.excess) + only_where(!isnan(lost), lost);
  return add_octaves(parts.exponent, rest) | sign_of(x);
}

/// ln(1 + x) for x in [0, 1], or NaN.
template <class T>
[[gnu::always_inline]] inline Batch<T> log1p_of_fraction(Batch<T> x) {
  const Mask<T> halve = x > constant<T, std::numbers::sqrt2 - 1>();
  const Batch<T> excess = select(halve, (x - constant<T, 1>()) * constant<T, 0.5>(), x);
  return log_of_excess(excess) + only_where(halve, constant<T, std::numbers::ln2>());
}

template <class T>
[[gnu::always_inline]] inline Batch<T> softplus(Batch<T> x) {
  const Batch<T> small = exp<T, ExpMode::kPrecise>(x | constant<T, -0.0>());
  return log1p_of_fraction(small) + at_least(x, Batch<T>(0));
}

}  // namespace nd::kernels::math
