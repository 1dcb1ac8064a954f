#pragma once

#include <array>
#include <bit>
#include <limits>
#include <utility>

#include "kernels/random/lanes.h"

// The vector functions behind frozen_math.h, under the same rule: seeded results depend on their
// bits, so never change them, even to improve them.
namespace nd::kernels {

/// The unsigned integer as wide as a float type.
template <class T>
using BitsOf = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;

namespace frozen {

// ln 2 in two parts; the first is short enough that its product with an exponent is exact.
template <class T>
inline constexpr T kLn2High = sizeof(T) == 4 ? 0x1.62e4p-1 : 0x1.62e42feep-1;
template <class T>
inline constexpr T kLn2Low = sizeof(T) == 4 ? 0x1.7f7d1cp-20 : 0x1.a39ef35793c76p-33;

constexpr double factorial(int n) { return n < 2 ? 1 : n * factorial(n - 1); }

constexpr double atanh_term(int i) { return 1.0 / (2 * i + 3); }
constexpr double exp_term(int i) { return 1 / factorial(i + 2); }
constexpr double sine_term(int i) { return (i % 2 == 0 ? -1 : 1) / factorial(2 * i + 3); }
constexpr double cosine_term(int i) { return (i % 2 == 0 ? -1 : 1) / factorial(2 * i + 2); }

/// The sum of kTerm(i) x^i for i from kFrom to below kCount, over x^kFrom, by Horner's rule.
template <class T, double (*kTerm)(int), int kCount, int kFrom = 0>
[[gnu::always_inline]] inline Vector<T> series(Vector<T> x) {
  constexpr auto kCoefficient = static_cast<T>(kTerm(kFrom));
  if constexpr (kFrom + 1 == kCount) {
    return constant<kCoefficient>();
  } else {
    return series<T, kTerm, kCount, kFrom + 1>(x) * x + constant<kCoefficient>();
  }
}

/// atanh(s) / s - 1, for |s| <= 0.172.
template <class T>
[[gnu::always_inline]] inline Vector<T> atanh_excess(Vector<T> s) {
  return s * s * series<T, atanh_term, sizeof(T) == 4 ? 4 : 10>(s * s);
}

/// A number as 2^exponent (1 + excess), with 1 + excess between sqrt(1/2) and sqrt(2).
template <class T>
struct Split {
  Vector<T> exponent;
  Vector<T> excess;
};

/// For normal x > 0.
template <class T>
[[gnu::always_inline]] inline Split<T> split(Vector<T> x) {
  using Bits = BitsOf<T>;
  constexpr int kFractionBits = std::numeric_limits<T>::digits - 1;
  constexpr Bits kUnit = Bits{1} << kFractionBits;
  constexpr auto kRootHalf = std::bit_cast<Bits>(static_cast<T>(0.7071067811865476));
  const auto bits = bits_as<Vector<Bits>>(x) + constant<std::bit_cast<Bits>(T{1}) - kRootHalf>();
  // Set into the low bits of a large float, the exponent needs no conversion.
  const auto raised = bits >> kFractionBits | constant<std::bit_cast<Bits>(T{kUnit})>();
  const auto fraction = (bits & constant<kUnit - 1>()) + constant<kRootHalf>();
  return {
      bits_as<Vector<T>>(raised) - constant<T{kUnit + std::numeric_limits<T>::max_exponent - 1}>(),
      bits_as<Vector<T>>(fraction) - constant<T{1}>()};
}

template <class T>
[[gnu::always_inline]] inline Vector<T> log(Split<T> x) {
  const auto [e, f] = x;
  const Vector<T> s = f / (constant<T{2}>() + f);
  const Vector<T> excess = atanh_excess<T>(s);
  return e * constant<kLn2High<T>>() +
         (f - (s * (f - (excess + excess)) - e * constant<kLn2Low<T>>()));
}

template <class T>
struct Direction {
  Vector<T> sine;
  Vector<T> cosine;
};

/// For |angle| <= pi / 4.
template <class T>
[[gnu::always_inline]] inline Direction<T> direction(Vector<T> angle) {
  constexpr int kTerms = sizeof(T) == 4 ? 4 : 8;
  const Vector<T> square = angle * angle;
  return {angle + angle * square * series<T, sine_term, kTerms>(square),
          constant<T{1}>() + square * series<T, cosine_term, kTerms>(square)};
}

/// For normal x > 0.
Doubles log(Doubles x);

/// For any x.
Doubles exp(Doubles x);

}  // namespace frozen
}  // namespace nd::kernels
