#include "kernels/random/frozen_math.h"

#include <bit>
#include <cmath>
#include <cstdint>

namespace nd::kernels {
namespace {

// ln 2 in two parts; the first is short enough that its product with an exponent is exact.
constexpr double kLn2High = 0x1.62e42feep-1;
constexpr double kLn2Low = 0x1.a39ef35793c76p-33;

/// Coefficients run from the highest power down.
template <size_t kCount>
double polynomial(double x, const double (&coefficients)[kCount]) {
  double sum = coefficients[0];
  for (size_t i = 1; i < kCount; ++i) sum = sum * x + coefficients[i];
  return sum;
}

/// atanh(s) / s - 1, for |s| <= 0.172.
double atanh_excess(double s) {
  constexpr double kSeries[] = {1.0 / 21, 1.0 / 19, 1.0 / 17, 1.0 / 15, 1.0 / 13,
                                1.0 / 11, 1.0 / 9,  1.0 / 7,  1.0 / 5,  1.0 / 3};
  return s * s * polynomial(s * s, kSeries);
}

/// count ln(count / rate) - (count - rate).
double poisson_deviance(double count, double rate) {
  const double gap = count - rate;
  const double s = gap / (count + rate);
  if (std::fabs(s) > 0.17) return count * frozen_log(count / rate) - gap;
  // The logarithm is 2 atanh(s), whose leading term cancels against the gap on paper.
  return s * (gap + 2 * count * atanh_excess(s));
}

}  // namespace

double frozen_exp(double x) {
  constexpr double kSeries[] = {1.0 / 6227020800, 1.0 / 479001600, 1.0 / 39916800, 1.0 / 3628800,
                                1.0 / 362880,     1.0 / 40320,     1.0 / 5040,     1.0 / 720,
                                1.0 / 120,        1.0 / 24,        1.0 / 6,        1.0 / 2};
  const double exponent = std::floor(x * 1.4426950408889634 + 0.5);
  const double r = (x - exponent * kLn2High) - exponent * kLn2Low;
  const auto scale = std::bit_cast<double>((static_cast<int64_t>(exponent) + 1023) << 52);
  return (1 + (r + r * r * polynomial(r, kSeries))) * scale;
}

double frozen_log(double x) {
  // x = 2^exponent (1 + f), with 1 + f between sqrt(1/2) and sqrt(2).
  const auto bits = std::bit_cast<int64_t>(x);
  const int64_t exponent = (bits - std::bit_cast<int64_t>(0.7071067811865476)) >> 52;
  const double f = std::bit_cast<double>(bits - (exponent << 52)) - 1;
  const double s = f / (2 + f);
  const auto e = static_cast<double>(exponent);
  return e * kLn2High + (f - (s * (f - 2 * atanh_excess(s)) - e * kLn2Low));
}

double stirling_remainder(double x) {
  constexpr double kSeries[] = {1.0 / 1188, -1.0 / 1680, 1.0 / 1260, -1.0 / 360, 1.0 / 12};
  const double inverse = 1 / x;
  return inverse * polynomial(inverse * inverse, kSeries);
}

double poisson_log_weight(double count, double rate) {
  return -(poisson_deviance(count, rate) + stirling_remainder(count));
}

double poisson_mode_probability(double rate) {
  const double mode = std::floor(rate);
  if (mode >= kStirlingFrom) {
    return frozen_exp(poisson_log_weight(mode, rate)) / std::sqrt(kTwoPi * mode);
  }
  double probability = frozen_exp(-rate);
  for (int count = 1; count <= mode; ++count) probability *= rate / count;
  return probability;
}

}  // namespace nd::kernels
