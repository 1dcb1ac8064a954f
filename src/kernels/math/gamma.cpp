#include "kernels/math/gamma.h"

#include <cmath>
#include <numbers>
#include <span>

#include "kernels/math/constants.h"

namespace nd::kernels::math {
namespace {

double evaluate(std::span<const double> coefficients, double x) {
  double sum = 0;
#pragma clang loop unroll(disable)
  for (size_t i = coefficients.size(); i-- > 0;) sum = sum * x + coefficients[i];
  return sum;
}

bool is_whole(double x) { return std::floor(x) == x; }
bool is_odd(double whole) { return !is_whole(whole / 2); }

/// digamma(1 + t) for t in [0, 1]. Its root is a factor, which keeps the digits beside it.
double digamma_from_one(double t) {
  constexpr double kRootHigh = 1.4616321449683622 - 1;
  constexpr double kRootLow = 9.549995429965697e-17;
  // A minimax fit of (1 + t) digamma(1 + t) / (t - root), in t - 1/2.
  static constexpr double kFit[] = {
      1.4265838140477494,      0.315614744109642,      -0.06281369492027966,
      0.01793509965993638,     -0.005921836374589841,  0.0021055245439245388,
      -0.0007808823625532819,  0.00029713871374268677, -0.00011492421527741295,
      4.492496653271064e-05,   -1.768707530377927e-05, 7.0008602483887856e-06,
      -2.7795143742253333e-06, 1.0900240315592423e-06, -4.326124979476218e-07,
      2.0863887268995858e-07,  -8.502269675569154e-08};
  return ((t - kRootHigh) - kRootLow) * evaluate(kFit, t - 0.5) / (1 + t);
}

/// π cot(πx), reduced exactly to an angle within π/4 of 0.
double pi_cot_pi(double x) {
  constexpr double kPi = std::numbers::pi;
  const double r = x - std::nearbyint(x);
  if (std::abs(r) <= 0.25) return kPi / std::tan(kPi * r);
  return kPi * std::tan(kPi * (std::copysign(0.5, r) - r));
}

/// q^x zeta(x, q) for q > 0, which neither overflows nor underflows with q^-x.
double scaled_zeta(double x, double q) {
  // Terms are summed until they vanish or the Euler-Maclaurin series converges: under 60 of them.
  double sum = 0;
  double term = 1;
  int k = 0;
  while (q + k < 10 + 0.8 * x) {
    sum += term;
    ++k;
    term = std::exp(-x * std::log1p(k / q));
    if (term <= kNegligible * (x - 1) / (x + q + k)) return sum;
  }
  // B(2j) / (2j)!
  static constexpr double kBernoulli[] = {
      0.08333333333333333,    -0.001388888888888889,   3.306878306878307e-05,
      -8.267195767195768e-07, 2.08767569878681e-08,    -5.284190138687493e-10,
      1.3382536530684679e-11, -3.3896802963225827e-13, 8.586062056277845e-15,
      -2.174868698558062e-16, 5.5090028283602295e-18,  -1.3954464685812522e-19};
  const double w = q + k;
  double correction = 0;
  double derivative = x / w;
  double order = x;
#pragma clang loop unroll(disable)
  for (const double coefficient : kBernoulli) {
    correction += coefficient * derivative;
    derivative *= (order + 1) / w * ((order + 2) / w);
    order += 2;
  }
  return sum + term * (w / (x - 1) + (0.5 + correction));
}

/// factor q^-x, where the power alone may be out of range.
double times_inverse_power(double factor, double q, double x) {
  const double root = std::pow(q, -x / 2);
  return factor * root * root;
}

double zeta_of_positive(double x, double q) {
  if (q == kInfinity) return 0;
  if (x == kInfinity) return std::pow(q, -x);
  const double scaled = scaled_zeta(x, q);
  if (scaled == kInfinity) return std::pow(q, 1 - x) / (x - 1);
  return times_inverse_power(scaled, q, x);
}

}  // namespace

double lgamma(double x) {
  int sign = 0;  // std::lgamma would write it to a global.
  return ::lgamma_r(x, &sign);
}

double stirling_remainder(double x) { return evaluate(kStirlingSeries, 1 / (x * x)) / x; }

double log_minus_next_digamma(double x) {
  if (x < kAsymptotic) return std::log(x) - digamma(x + 1);
  // B(2j) / 2j
  static constexpr double kSeries[] = {1.0 / 12,  -1.0 / 120,     1.0 / 252, -1.0 / 240,
                                       1.0 / 132, -691.0 / 32760, 1.0 / 12,  -3617.0 / 8160};
  return (evaluate(kSeries, 1 / (x * x)) / x - 0.5) / x;
}

double digamma(double x) {
  if (std::isnan(x)) return x;
  if (x <= -1) return is_whole(x) ? kNaN : digamma(1 - x) - pi_cot_pi(x);
  if (x >= kAsymptotic) return std::log(x) - (log_minus_next_digamma(x) + 1 / x);
  if (x < 0) return digamma(x + 1) - 1 / x;
  if (x < 1) return digamma_from_one(x) - 1 / x;
  double sum = 0;
  while (x > 2) {
    x -= 1;
    sum += 1 / x;
  }
  return sum + digamma_from_one(x - 1);
}

double zeta(double x, double q) {
  if (!(x >= 1) || std::isnan(q)) return kNaN;
  if (x == 1) return kInfinity;
  if (q > 0) return zeta_of_positive(x, q);
  if (is_whole(q)) return kInfinity;
  if (!is_whole(x)) return kNaN;
  // The terms with a negative base are a difference of two zetas, however many they are.
  const double above = q - std::floor(q);
  const double below = std::ceil(q) - q;
  const double beyond = zeta_of_positive(x, 1 - q);
  if (!is_odd(x)) return zeta_of_positive(x, above) + (zeta_of_positive(x, below) - beyond);
  if (above == below) return beyond;
  const double difference = zeta_of_positive(x, above) - zeta_of_positive(x, below);
  return std::isnan(difference) ? (below - above) * kInfinity : difference + beyond;
}

double polygamma(double n, double x) {
  if (n == 0) return digamma(x);
  if (!(n > 0 && n < kInfinity && is_whole(n))) return kNaN;
  const double sign = is_odd(n) ? 1 : -1;
  const double factorial = std::tgamma(n + 1);
  if (!(x > 0 && x < kInfinity)) return sign * factorial * zeta(n + 1, x);
  const double scaled = scaled_zeta(n + 1, x);
  if (factorial * scaled < kInfinity) {
    return sign * times_inverse_power(factorial * scaled, x, n + 1);
  }
  // Stirling's n!, whose n^n cancels against x^n. For a small n, only an underflow comes here.
  const double log_root = (std::log(2 * std::numbers::pi) + std::log(n)) / 2;
  const double log_ratio = n * (std::log(n / x) - 1) + log_root + stirling_remainder(n);
  return sign * std::exp(log_ratio + (std::log(scaled) - std::log(x)));
}

}  // namespace nd::kernels::math
