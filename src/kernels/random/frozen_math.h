#pragma once

#include <cstddef>

// Functions built from IEEE arithmetic alone, so that they give the same bits everywhere. Seeded
// results depend on those bits: never change them, even to improve them.
namespace nd::kernels {

double frozen_exp(double x);

/// In place, running on to an even count.
void frozen_exp(double* values, size_t count);

/// For finite x >= 2^-1022.
double frozen_log(double x);

/// Stirling's series reaches full precision from here on.
inline constexpr double kStirlingFrom = 16;

/// ln(x!) - ln(sqrt(2 pi x) (x / e)^x), for x >= kStirlingFrom.
double stirling_remainder(double x);

/// ln(sqrt(2 pi count) P(count)) under a Poisson rate, for count >= kStirlingFrom. No large terms
/// cancel in it, so it stays accurate for rates up to 2^53.
double poisson_log_weight(double count, double rate);

/// ln P(count), for a rate of at least 2^-1022.
double poisson_log_probability(double count, double rate);

/// P(floor(rate)), for 0 <= rate <= 2^53.
double poisson_mode_probability(double rate);

inline constexpr double kTwoPi = 6.283185307179586;

}  // namespace nd::kernels
