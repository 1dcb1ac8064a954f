#pragma once

#include <cmath>
#include <numbers>

#include "kernels/math/lanes.h"

namespace nd::kernels::math {

/// An angle as quadrant π/2 + rest, with |rest| <= π/4.
template <class T>
struct ReducedAngle {
  Batch<T> quadrant;
  Batch<T> rest;
};

/// Up to here, the quadrant's products with the leading parts of π/2 are exact, and the quadrant is
/// small enough for kRounder.
inline constexpr double kMaxReducible = 0x1p22;

/// To the precision that T needs, even beside a multiple of π/2.
template <class T>
[[gnu::always_inline]] inline ReducedAngle<double> reduce_in_double(Batch<double> a) {
  const auto n = round_to_whole(a * constant<double, 2 / std::numbers::pi>());
  const auto first = a - n * constant<double, 0x1.921fb54p+0>();
  if constexpr (kIsFloat<T>) {
    return {n, first - n * constant<double, 9.920935796805404e-10>()};
  } else {
    const auto exact = first - n * constant<double, 0x1.10b46p-30>();
    const auto third = n * constant<double, 0x1.1a62633p-54>();
    const auto rounded = exact - third;
    const auto lost = (exact - rounded) - third;
    return {n, rounded + (lost - n * constant<double, 1.6446256936324258e-26>())};
  }
}

template <class T>
[[gnu::always_inline]] inline ReducedAngle<T> reduce_angle(Batch<T> a) {
  if constexpr (kIsFloat<T>) {
    const Widened wide = widen(a);
    const ReducedAngle<double> low = reduce_in_double<T>(wide.low);
    const ReducedAngle<double> high = reduce_in_double<T>(wide.high);
    return {narrow(low.quadrant, high.quadrant), narrow(low.rest, high.rest)};
  } else {
    return reduce_in_double<T>(a);
  }
}

/// The sine and cosine of an angle, both but for the same sign.
template <class T>
struct UnitVector {
  Batch<T> sine;
  Batch<T> cosine;
  Batch<T> sign;
};

/// For a in [0, kMaxReducible].
template <class T>
[[gnu::always_inline]] inline UnitVector<T> unit_vector(Batch<T> a) {
  const auto [quadrant, r] = reduce_angle(a);
  const Batch<T> z = r * r;
  // Fits of (sin(r) / r - 1) / z and (cos(r) - 1 + z / 2) / z², for z in [0, 0.617].
  Batch<T> sine_terms;
  Batch<T> cosine_terms;
  if constexpr (kIsFloat<T>) {
    sine_terms = polynomial<-0.16666655, 0.008332178, -0.00019517222>(z);
    cosine_terms = polynomial<0.041666646, -0.0013887367, 2.443839e-05>(z);
  } else {
    sine_terms =
        polynomial<-0.16666666666666632, 0.008333333333322411, -0.00019841269829806311,
                   2.755731369135888e-06, -2.5050758021987913e-08, 1.589678993445079e-10>(z);
    cosine_terms =
        polynomial<0.0416666666666666, -0.001388888888887412, 2.4801587289480406e-05,
                   -2.755731435179165e-07, 2.0875723196091245e-09, -1.1359643630410246e-11>(z);
  }
  const Batch<T> sine = r + r * z * sine_terms;
  const Batch<T> cosine = constant<T, 1>() + (z * z * cosine_terms - z * constant<T, 0.5>());

  const Batch<T> held = quadrant + constant<T, kRounder<T>>();
  const Mask<T> even =
      shift_to_exponent(held & from_bits<T>(constant<Bits<T>, 1>())) == Batch<T>(0);
  const Batch<T> sign = sign_of(from_bits<T>(to_bits(held) << (8 * sizeof(T) - 2)));
  return {select(even, sine, cosine), select(even, cosine, -sine), sign};
}

template <class T>
[[gnu::noinline]] Batch<T> recompute_huge_lanes(Batch<T> x, Batch<T> result,
                                                double (*function)(double)) {
  const Vector<T> angles = as_vector(x);
  Vector<T> lanes = as_vector(result);
  for (size_t i = 0; i < kLanes<T>; ++i) {
    if (std::abs(angles[i]) > kMaxReducible) lanes[i] = static_cast<T>(function(angles[i]));
  }
  return as_batch<T>(lanes);
}

/// The result, with libm's wherever the angle is too large for reduce_angle.
template <class T>
[[gnu::always_inline]] inline Batch<T> or_libm(Batch<T> x, Batch<T> result,
                                               double (*function)(double)) {
  if (any(abs(x) > constant<T, kMaxReducible>())) [[unlikely]] {
    return recompute_huge_lanes(x, result, function);
  }
  return result;
}

template <class T>
[[gnu::always_inline]] inline Batch<T> sin(Batch<T> x) {
  const UnitVector<T> v = unit_vector(abs(x));
  return or_libm(x, v.sine ^ (v.sign ^ sign_of(x)), std::sin);
}

template <class T>
[[gnu::always_inline]] inline Batch<T> cos(Batch<T> x) {
  const UnitVector<T> v = unit_vector(abs(x));
  return or_libm(x, v.cosine ^ v.sign, std::cos);
}

template <class T>
[[gnu::always_inline]] inline Batch<T> tan(Batch<T> x) {
  const UnitVector<T> v = unit_vector(abs(x));
  return or_libm(x, (v.sine / v.cosine) ^ sign_of(x), std::tan);
}

}  // namespace nd::kernels::math
