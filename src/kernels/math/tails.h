#pragma once

#include "core/function_ref.h"
#include "kernels/math/dual.h"

// What the tails of the gamma and beta distributions are computed from.
namespace nd::kernels::math {

/// The probability on one side of a point: the side that can be found without cancellation.
struct Tail {
  Dual probability;
  bool is_upper;

  Dual lower() const { return is_upper ? 1 - probability : probability; }
  Dual upper() const { return is_upper ? probability : 1 - probability; }
};

/// From parameters this large, series and fractions are slow near the mean, and the density is
/// close enough to a Gaussian for integrate_tail.
inline constexpr double kLargeParameter = 1000;

/// Bounds every series and fraction. Below kLargeParameter, a few hundred terms are enough.
inline constexpr int kMaxTerms = 2000;

/// Whether the term changes neither the sum nor its derivative.
bool is_negligible(Dual term, Dual sum);

/// v - ln(1 + v).
double log1p_shortfall(double v);

/// a^a e^-a / Γ(a + 1): the Poisson probability of a events where a are expected.
Dual poisson_peak(Dual a);

/// How far the logarithm of that probability falls where total × share events are expected instead.
/// That product may underflow, and the caller knows its gap above a more precisely.
Dual poisson_deviance(Dual a, Dual total, double share, double gap);

/// ln(Γ(x + step) / Γ(x)), with a small relative error however small the step.
Dual log_gamma_ratio(Dual x, Dual step);

struct FractionTerm {
  Dual numerator;
  Dual denominator;
};

/// first + n1 / (d1 + n2 / (d2 + ...)), where term(k) gives nk and dk.
Dual continued_fraction(Dual first, FunctionRef<FractionTerm(double)> term);

/// The integral from 0 up of an integrand that falls like exp(-rate v - (steepness v)² / 2).
Dual integrate_tail(double rate, double steepness, FunctionRef<Dual(double)> integrand);

}  // namespace nd::kernels::math
