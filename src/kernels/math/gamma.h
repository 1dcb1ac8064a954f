#pragma once

// ln Γ and its derivatives.
namespace nd::kernels::math {

double lgamma(double x);
double digamma(double x);

/// The nth derivative of digamma, for a whole n >= 0.
double polygamma(double n, double x);

/// Hurwitz's zeta function: the sum of (q + k)^-x over k >= 0.
double zeta(double x, double q);

/// From here up, the asymptotic series of ln Γ and digamma reach full precision.
inline constexpr double kAsymptotic = 10;

/// B(2j) / (2j (2j - 1)): the coefficients of 1/x, 1/x³, ... in stirling_remainder.
inline constexpr double kStirlingSeries[] = {1.0 / 12,   -1.0 / 360,      1.0 / 1260, -1.0 / 1680,
                                             1.0 / 1188, -691.0 / 360360, 1.0 / 156};

/// ln Γ(x + 1) - ln(√(2πx) x^x e^-x), for x >= kAsymptotic.
double stirling_remainder(double x);

/// ln(x) - digamma(x + 1), without the cancellation of a large x.
double log_minus_next_digamma(double x);

}  // namespace nd::kernels::math
