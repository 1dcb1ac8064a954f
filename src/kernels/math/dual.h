#pragma once

#include <cmath>

namespace nd::kernels::math {

/// A number and its derivative by one parameter, so that one algorithm yields both.
struct Dual {
  double value;
  double slope;

  constexpr Dual(double value, double slope = 0) : value(value), slope(slope) {}
};

inline Dual operator-(Dual a) { return {-a.value, -a.slope}; }
inline Dual operator+(Dual a, Dual b) { return {a.value + b.value, a.slope + b.slope}; }
inline Dual operator-(Dual a, Dual b) { return {a.value - b.value, a.slope - b.slope}; }
inline Dual operator*(Dual a, double b) { return {a.value * b, a.slope * b}; }

inline Dual operator*(Dual a, Dual b) {
  return {a.value * b.value, a.slope * b.value + a.value * b.slope};
}

inline Dual operator/(Dual a, Dual b) {
  const double quotient = a.value / b.value;
  return {quotient, (a.slope - quotient * b.slope) / b.value};
}

inline Dual exp(Dual a) {
  const double value = std::exp(a.value);
  return {value, value * a.slope};
}

inline Dual expm1(Dual a) { return {std::expm1(a.value), std::exp(a.value) * a.slope}; }
inline Dual log(Dual a) { return {std::log(a.value), a.slope / a.value}; }
inline Dual log1p(Dual a) { return {std::log1p(a.value), a.slope / (1 + a.value)}; }

}  // namespace nd::kernels::math
