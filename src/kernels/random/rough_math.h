#pragma once

#include "kernels/random/lanes.h"

// Vector functions good to a few ulps of float32. They serve shortcuts that allow for that error,
// so unlike frozen_math.h they may change.
namespace nd::kernels {

/// Adding this rounds a number to a whole one, and leaves that in the low bits.
inline constexpr double kDoubleRounder = 0x1.8p52;
inline constexpr float kFloatRounder = 0x1.8p23F;

/// NaN marks an estimate that must decide nothing, since it fails every comparison.
inline Floats nan_unless(Ints valid, Floats x) {
  return bits_as<Floats>(bits_as<Ints>(x) | ~valid);
}

/// Coefficients run from the highest power down.
template <float kFirst, float... kRest>
Floats polynomial(Floats x) {
  Floats sum = constant<kFirst>();
  ((sum = sum * x + constant<kRest>()), ...);
  return sum;
}

/// log2(x) for normal x > 0, from a fit of 2 atanh(s) / ln 2.
inline Floats binary_log(Floats x) {
  const Ints exponent = (bits_as<Ints>(x) - bits_as<Ints>(constant<0.70710678F>())) >> 23;
  const auto fraction = bits_as<Floats>(bits_as<Ints>(x) - (exponent << 23));
  const Floats one = constant<1.0F>();
  const Floats s = (fraction - one) / (fraction + one);
  return as_floats(exponent) +
         s * polynomial<0.431735891F, 0.576714384F, 0.961798848F, 2.88539008F>(s * s);
}

/// exp(-x) for 0 <= x <= 10.
inline Floats exp_of_negative(Floats x) {
  const Floats rounder = constant<kFloatRounder>();
  const Floats exponent = x * constant<-1.44269504F>() + rounder;
  const Floats r = (exponent - rounder) * constant<-0.693147181F>() - x;
  const Floats series =
      polynomial<1.0F / 720, 1.0F / 120, 1.0F / 24, 1.0F / 6, 0.5F, 1.0F, 1.0F>(r);
  return bits_as<Floats>(bits_as<Words>(series) + (bits_as<Words>(exponent) << 23));
}

}  // namespace nd::kernels
