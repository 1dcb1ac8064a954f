#pragma once

#include <cstddef>

// Functions built from IEEE arithmetic alone, so that they give the same bits everywhere. Seeded
// results depend on those bits: never change them, even to improve them.
namespace nd::kernels {

/// Coefficients run from the highest power down.
template <class T, class Coefficient, size_t kCount>
constexpr T polynomial(T x, const Coefficient (&coefficients)[kCount]) {
  T sum = x * coefficients[0] + coefficients[1];
  for (size_t i = 2; i < kCount; ++i) sum = sum * x + coefficients[i];
  return sum;
}

/// For |x| <= 708.
double frozen_exp(double x);

/// For finite x >= 2^-1022.
double frozen_log(double x);

/// Stirling's series reaches full precision from here on.
inline constexpr double kStirlingFrom = 16;

/// ln(x!) - ln(sqrt(2 pi x) (x / e)^x), for x >= kStirlingFrom.
double stirling_remainder(double x);

/// ln(sqrt(2 pi count) P(count)) under a Poisson rate, for count >= kStirlingFrom. No large terms
/// cancel in it, so it stays accurate for rates up to 2^53.
double poisson_log_weight(double count, double rate);

/// P(floor(rate)), for 0 < rate <= 2^53.
double poisson_mode_probability(double rate);

inline constexpr double kTwoPi = 6.283185307179586;

}  // namespace nd::kernels
