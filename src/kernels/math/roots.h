#pragma once

#include "kernels/math/log.h"

namespace nd::kernels::math {

template <class T>
[[gnu::always_inline]] inline Batch<T> rsqrt(Batch<T> x) {
  return constant<T, 1>() / sqrt(x);
}

/// One step of Halley's method towards ∛y. The estimate is first rounded to a multiple of kStep,
/// so that its square is exact and a perfect cube gives its root exactly.
template <double kStep, class T>
[[gnu::always_inline]] inline Batch<T> refine_cube_root(Batch<T> estimate, Batch<T> y) {
  const Batch<T> rounder = constant<T, kRounder<T> * kStep>();
  const Batch<T> t = (estimate + rounder) - rounder;
  const Batch<T> gap = y / (t * t) - t;
  return t + gap * t / (constant<T, 3>() * t + gap);
}

template <class T>
[[gnu::always_inline]] inline Batch<T> cbrt(Batch<T> x) {
  const auto [exponent, excess] = log_parts(abs(x));
  const Batch<T> third = round_to_whole(exponent * constant<T, 1.0 / 3>());
  const Batch<T> left_over = exponent - third * constant<T, 3>();
  const Batch<T> y = (excess + constant<T, 1>()) * power_of_two(left_over);
  // A 16-bit fit of ∛(1 + excess), and the parabola through ∛(2^left_over) at -1, 0 and 1.
  Batch<T> root = polynomial<1.0000043, 0.3332171, -0.11154705, 0.065787874, -0.037792105>(excess) *
                  polynomial<1.0, 0.23311026, 0.026810788>(left_over);
  root = refine_cube_root<0x1p-10>(root, y);
  if constexpr (!kIsFloat<T>) root = refine_cube_root<0x1p-24>(root, y);
  const Mask<T> ordinary = abs(exponent) < constant<T, kInfinity>();
  return select(ordinary, (root * power_of_two(third)) | sign_of(x), x);
}

template <class T>
[[gnu::always_inline]] inline Batch<T> hypot(Batch<T> x, Batch<T> y) {
  constexpr double kLarge = by_type<T>(0x1p100, 0x1p900);
  const Batch<T> sum = x * x + y * y;
  const Mask<T> ordinary = (sum > constant<T, 1 / kLarge>()) & (sum < constant<T, kLarge>());
  if (all(ordinary)) [[likely]] {
    return sqrt(sum);
  }
  constexpr double kRescale = by_type<T>(0x1p90, 0x1p600);
  const Batch<T> scale =
      select(sum < constant<T, 1>(), constant<T, kRescale>(), constant<T, 1 / kRescale>());
  const Batch<T> u = x * scale;
  const Batch<T> v = y * scale;
  const Batch<T> length = select(ordinary, sqrt(sum), sqrt(u * u + v * v) / scale);
  const Batch<T> infinity = constant<T, kInfinity>();
  return select((abs(x) == infinity) | (abs(y) == infinity), infinity, length);
}

}  // namespace nd::kernels::math
