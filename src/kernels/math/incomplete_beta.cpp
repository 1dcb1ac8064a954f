#include "kernels/math/constants.h"
#include "kernels/math/incomplete.h"
#include "kernels/math/tails.h"

namespace nd::kernels::math {
namespace {

/// A point of a beta distribution, with the differences that would lose digits if taken later.
struct BetaPoint {
  Dual a, b;
  double x;
  double y;  ///< 1 - x
  Dual gap;  ///< a - (a + b) x, positive below the mean.

  BetaPoint mirrored() const { return {b, a, y, x, -gap}; }
};

BetaPoint beta_point(Dual a, Dual b, double x) {
  const double sum = a.value + b.value;
  const double lost = std::fmin(a.value, b.value) - (sum - std::fmax(a.value, b.value));
  const double gap = std::fma(-sum, x, a.value) - lost * x;
  return {a, b, x, 1 - x, {gap, a.slope * (1 - x) - b.slope * x}};
}

/// x^a y^b / (a B(a, b)), from Poisson probabilities, whose large logarithms cancel analytically.
Dual front_factor(const BetaPoint& p) {
  const Dual sum = p.a + p.b;
  const Dual fall = exp(-poisson_deviance(p.a, sum, p.x, -p.gap.value) -
                        poisson_deviance(p.b, sum, p.y, p.gap.value));
  return poisson_peak(p.a) * (poisson_peak(p.b) / poisson_peak(sum)) * (p.b / sum) * fall;
}

/// The lower tail over front_factor: the even part of the classical fraction, written in the gap.
Dual lower_fraction(const BetaPoint& p) {
  const Dual a = p.a;
  const Dual b = p.b;
  const auto term = [&](double k) {
    const Dual before = a + (2 * k - 1);
    const Dual shared = (b - k) * p.x / before * k;
    // The whole fraction is divided by a, which leaves the first numerator without that factor.
    const Dual rising = k == 1 ? 1 : a + (k - 1);
    return FractionTerm{shared * (rising / before) * ((a + b + (k - 1)) * p.x),
                        k + shared + (a + k) / (before + 2) * (p.gap + 1 + k * (1 + p.y))};
  };
  return 1 / continued_fraction((p.gap + 1) / (a + 1), term);
}

/// The lower tail over front_factor, integrating over t = x (1 - v).
Dual lower_integral(const BetaPoint& p) {
  const double odds = p.x / p.y;
  const Dual rate = p.gap / p.y;
  const double steepness = std::hypot(std::sqrt(p.a.value), std::sqrt(p.b.value) * odds);
  const Dual integral = integrate_tail(rate.value, steepness, [&](double v) {
    const Dual fall = rate * v + p.a * log1p_shortfall(-v) + p.b * log1p_shortfall(odds * v);
    return exp(-fall) / ((1 - v) * (1 + odds * v));
  });
  return p.a * (integral / p.y);
}

/// The upper tail for a small a, where the lower one is too near 1 to subtract.
Dual upper_tail_near_zero(const BetaPoint& p) {
  const Dual log_leading =
      p.a * std::log(p.x) + log_gamma_ratio(p.b, p.a) - log_gamma_ratio(1, p.a);
  Dual sum = 0;
  Dual power = 1;
  for (int k = 1; k < kMaxTerms && !is_negligible(power, sum); ++k) {
    power = power * ((k - p.b) * (p.x / k));
    sum = sum + power / (p.a + k);
  }
  return -expm1(log_leading) - exp(log_leading) * p.a * sum;
}

/// For a point below the mean, or not far above it.
Tail tail_from_below(const BetaPoint& p) {
  const Dual front = front_factor(p);
  if (front.value == 0) return {0, false};
  const bool is_large = std::fmin(p.a.value, p.b.value) >= kLargeParameter;
  const Dual lower = front * (is_large ? lower_integral(p) : lower_fraction(p));
  if (lower.value > 0.9 && p.a.value < 1) return {upper_tail_near_zero(p), true};
  return {lower, false};
}

Dual beta_lower_tail(Dual a, Dual b, double x) {
  const bool is_undefined = a.value == b.value && (a.value == 0 || a.value == kInfinity);
  if (!(a.value >= 0 && b.value >= 0 && x >= 0 && x <= 1) || is_undefined) return {kNaN, kNaN};
  if (x == 0 || x == 1) return x;
  if (a.value == 0 || b.value == kInfinity) return 1;
  if (b.value == 0 || a.value == kInfinity) return 0;
  // Where a + b overflows, the distribution is far narrower than the spacing of x.
  if (a.value + b.value == kInfinity) return beta_lower_tail(a * 0.5, b * 0.5, x);

  const BetaPoint point = beta_point(a, b, x);
  // The fraction converges quickly up to x = (a + 1) / (a + b + 2).
  if (point.gap.value >= x - point.y) return tail_from_below(point).lower();
  return tail_from_below(point.mirrored()).upper();
}

}  // namespace

double betainc(double a, double b, double x) { return beta_lower_tail(a, b, x).value; }
double betainc_grad_a(double a, double b, double x) { return beta_lower_tail({a, 1}, b, x).slope; }
double betainc_grad_b(double a, double b, double x) { return beta_lower_tail(a, {b, 1}, x).slope; }

}  // namespace nd::kernels::math
