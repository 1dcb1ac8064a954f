#include "kernels/math/constants.h"
#include "kernels/math/incomplete.h"
#include "kernels/math/tails.h"

namespace nd::kernels::math {
namespace {

/// The lower tail over x^a e^-x / Γ(a + 1).
Dual lower_series(Dual a, double x) {
  Dual term = 1;
  Dual sum = 1;
  for (int k = 1; k < kMaxTerms && !is_negligible(term, sum); ++k) {
    term = term * x / (a + k);
    sum = sum + term;
  }
  return sum;
}

/// The upper tail over x^a e^-x / Γ(a), by Legendre's fraction.
Dual upper_fraction(Dual a, double x) {
  const Dual first = (x - a) + 1;
  return 1 / continued_fraction(first,
                                [&](double k) { return FractionTerm{(a - k) * k, first + 2 * k}; });
}

/// The upper tail for x < 1 and a small a, where the lower one is too near 1 to subtract.
Dual upper_tail_near_zero(Dual a, double x) {
  const Dual log_leading = a * std::log(x) - log_gamma_ratio(1, a);
  Dual sum = 0;
  double power = 1;
  for (int k = 1; std::abs(power) > kNegligible * x; ++k) {
    power *= -x / k;
    sum = sum + power / (a + k);
  }
  return -expm1(log_leading) - exp(log_leading) * a * sum;
}

/// The tail away from the mean over x^a e^-x / Γ(a), integrating over t = x (1 ± v).
Dual tail_integral(Dual a, double x, bool is_upper) {
  return integrate_tail(std::abs(x - a.value), std::sqrt(a.value), [&](double distance) {
    const double v = is_upper ? distance : -distance;
    return exp((a - x) * v - a * log1p_shortfall(v)) / (1 + v);
  });
}

Tail gamma_tail(Dual a, double x) {
  const bool is_undefined = a.value == x && (x == 0 || x == kInfinity);
  if (!(a.value >= 0 && x >= 0) || is_undefined) return {{kNaN, kNaN}, false};
  if (x == 0 || a.value == kInfinity) return {0, false};
  if (x == kInfinity) return {0, true};
  // Here the lower tail is above e^-1/4.
  if (x < 1 && a.value < 0.25 && a.value * std::log(x) > -0.25) {
    return {upper_tail_near_zero(a, x), true};
  }
  if (a.value == 0) return {std::exp(-x) * a * upper_fraction(a, x), true};

  const bool is_upper = x >= a.value && x >= 1;
  const Dual front = poisson_peak(a) * exp(-poisson_deviance(a, x, 1, x - a.value));
  if (front.value == 0) return {0, is_upper};
  if (a.value >= kLargeParameter) return {front * (a * tail_integral(a, x, is_upper)), is_upper};
  return {front * (is_upper ? a * upper_fraction(a, x) : lower_series(a, x)), is_upper};
}

}  // namespace

double igamma(double a, double x) { return gamma_tail(a, x).lower().value; }
double igammac(double a, double x) { return gamma_tail(a, x).upper().value; }
double igamma_grad_a(double a, double x) { return gamma_tail({a, 1}, x).lower().slope; }

}  // namespace nd::kernels::math
