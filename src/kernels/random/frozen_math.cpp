#include "kernels/random/frozen_math.h"

#include <cmath>

#include "kernels/random/frozen_lanes.h"

namespace nd::kernels {
namespace {

/// Coefficients run from the highest power down.
template <size_t kCount>
double polynomial(double x, const double (&coefficients)[kCount]) {
  double sum = coefficients[0];
  for (size_t i = 1; i < kCount; ++i) sum = sum * x + coefficients[i];
  return sum;
}

/// count ln(count / rate) - (count - rate).
double poisson_deviance(double count, double rate) {
  const double gap = count - rate;
  const double s = gap / (count + rate);
  if (std::fabs(s) > 0.17) return count * frozen_log(count / rate) - gap;
  // The logarithm is 2 atanh(s), whose leading term cancels against the gap on paper.
  return s * (gap + 2 * count * frozen::atanh_excess<double>(Doubles{} + s)[0]);
}

}  // namespace

Doubles frozen::exp(Doubles x) {
  // Beyond these bounds the result is 0 or infinity. NaN passes both.
  x = smaller(x, constant<710.0>());
  x = x < constant<-746.0>() ? constant<-746.0>() : x;
  const Doubles exponent = round_down(x * constant<1.4426950408889634>() + constant<0.5>());
  const Doubles r =
      (x - exponent * constant<kLn2High<double>>()) - exponent * constant<kLn2Low<double>>();
  const Doubles fraction = constant<1.0>() + (r + r * r * series<double, exp_term, 12>(r));
  // In two steps, since 2^exponent itself may not be a normal number.
  const auto power_of_two = [](Doubles n) {
    return bits_as<Doubles>(bits_as<Longs>(n + constant<0x1p52 + 1023>()) << 52);
  };
  const Doubles half = round_down(exponent * constant<0.5>());
  return fraction * power_of_two(half) * power_of_two(exponent - half);
}

Doubles frozen::log(Doubles x) { return log(split<double>(x)); }

double frozen_exp(double x) { return frozen::exp(Doubles{x, x})[0]; }

double frozen_log(double x) { return frozen::log(Doubles{x, x})[0]; }

void frozen_exp(double* values, size_t count) {
  for (size_t i = 0; i < count; i += 2)
    store_lanes(values + i, frozen::exp(load_lanes(values + i)));
}

double stirling_remainder(double x) {
  constexpr double kSeries[] = {1.0 / 1188, -1.0 / 1680, 1.0 / 1260, -1.0 / 360, 1.0 / 12};
  const double inverse = 1 / x;
  return inverse * polynomial(inverse * inverse, kSeries);
}

double poisson_log_weight(double count, double rate) {
  return -(poisson_deviance(count, rate) + stirling_remainder(count));
}

double poisson_log_probability(double count, double rate) {
  if (count >= kStirlingFrom) {
    return poisson_log_weight(count, rate) - frozen_log(kTwoPi * count) / 2;
  }
  return count * frozen_log(rate) - rate - frozen_log(frozen::factorial(static_cast<int>(count)));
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
