#include "kernels/math/tails.h"

#include <numbers>

#include "kernels/math/constants.h"
#include "kernels/math/gamma.h"

namespace nd::kernels::math {

bool is_negligible(Dual term, Dual sum) {
  // NaN counts as negligible, which ends the iteration.
  return !(std::abs(term.value) > kNegligible * std::abs(sum.value) ||
           std::abs(term.slope) > kNegligible * std::abs(sum.slope));
}

double log1p_shortfall(double v) {
  if (!(v > -0.5 && v < 1)) return v - std::log1p(v);
  // ln(1 + v) = 2 (s + s³/3 + ...), and v - 2s = sv.
  const double s = v / (2 + v);
  double series = 0;
  double power = s * s;
  for (int k = 3; power > kNegligible * std::abs(s); k += 2) {
    series += power / k;
    power *= s * s;
  }
  return s * (v - 2 * series);
}

Dual poisson_peak(Dual a) {
  const double x = a.value;
  const double peak = x < kAsymptotic ? std::pow(x, x) * std::exp(-x) / std::tgamma(x + 1)
                                      : std::exp(-stirling_remainder(x)) /
                                            (std::sqrt(2 * std::numbers::pi) * std::sqrt(x));
  return {peak, a.slope == 0 ? 0 : a.slope * peak * log_minus_next_digamma(x)};
}

Dual poisson_deviance(Dual a, Dual total, double share, double gap) {
  const double v = gap / a.value;
  const double ratio = total.value / a.value * share;
  const bool is_near = v > -0.5 && v < 1;
  double log_ratio = is_near ? std::log1p(v) : std::log(ratio);
  if (!std::isnormal(ratio)) {
    log_ratio = (std::log(total.value) - std::log(a.value)) + std::log(share);
  }
  return {is_near ? a.value * log1p_shortfall(v) : gap - a.value * log_ratio,
          total.slope * gap / total.value - a.slope * log_ratio};
}

Dual log_gamma_ratio(Dual x, Dual step) {
  Dual ratio = 0;
  while (x.value < kAsymptotic) {
    ratio = ratio - log1p(step / x);
    x = x + 1;
  }
  // The difference of Stirling's series, term by term.
  const Dual growth = log1p(step / x);
  ratio = ratio + step * log(x + step) + ((x - 0.5) * growth - step);
  Dual power = 1 / x;
  double order = 1;
#pragma clang loop unroll(disable)
  for (const double coefficient : kStirlingSeries) {
    ratio = ratio + power * expm1(growth * -order) * coefficient;
    power = power / x / x;
    order += 2;
  }
  return ratio;
}

Dual continued_fraction(Dual first, FunctionRef<FractionTerm(double)> term) {
  // Steed's method, which sums the differences of successive convergents.
  const FractionTerm leading = term(1);
  Dual inverse = 1 / leading.denominator;
  Dual change = leading.numerator * inverse;
  Dual sum = first + change;
  for (int k = 2; k < kMaxTerms && !is_negligible(change, sum); ++k) {
    const auto [numerator, denominator] = term(k);
    const Dual carried = numerator * inverse;
    inverse = 1 / (denominator + carried);
    change = -change * (carried * inverse);
    sum = sum + change;
  }
  return sum;
}

Dual integrate_tail(double rate, double steepness, FunctionRef<Dual(double)> integrand) {
  struct Node {
    double position, weight;
  };
  // The lower half of the 32-point Gauss-Legendre rule on [0, 1].
  static constexpr Node kNodes[] = {
      {0.4758461671561308, 0.0482700442573639},     {0.42776401920860174, 0.04781936003963743},
      {0.38035631887393145, 0.04692219954040228},   {0.33406569885893617, 0.045586939347881945},
      {0.2893243619346823, 0.043826046502201906},   {0.2465500455338853, 0.041655962113473374},
      {0.20614212137961885, 0.039096947893535156},  {0.1684778665348924, 0.03617289705442425},
      {0.13390894062985517, 0.032911111388180925},  {0.1027581020160288, 0.029342046739267772},
      {0.07531619313371501, 0.025499029631188087},  {0.05183942211697394, 0.02141794901111334},
      {0.03254696203113015, 0.017136931456510716},  {0.017618872206246784, 0.01269603265463103},
      {0.007194244227365833, 0.008137197365452835}, {0.0013680690752592183, 0.003509305004735048},
  };
  // The integral ends where the exponent has fallen by this much.
  constexpr double kFall = 45;
  const double end = kFall / (rate / 2 + std::hypot(rate / 2, std::sqrt(kFall / 2) * steepness));
  Dual sum = 0;
#pragma clang loop unroll(disable)
  for (const Node& node : kNodes) {
    const Dual pair = integrand(end * node.position) + integrand(end * (1 - node.position));
    sum = sum + pair * node.weight;
  }
  return sum * end;
}

}  // namespace nd::kernels::math
