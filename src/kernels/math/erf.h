#pragma once

#include "kernels/math/exp.h"

namespace nd::kernels::math {

/// erf(a) / a - 1, fitted for z = a² in [0, 1].
template <class T>
[[gnu::always_inline]] inline Batch<T> erf_ratio_excess(Batch<T> z) {
  if constexpr (kIsFloat<T>) {
    return polynomial<0.12837917, -0.37612626, 0.112835854, -0.026853811, 0.0051883273,
                      -0.0008010191, 7.8538535e-05>(z);
  } else {
    return polynomial<0.12837916709551256, -0.3761263890318352, 0.11283791670944185,
                      -0.026866170643111437, 0.005223977606118152, -0.0008548325929298709,
                      0.00012055293576479509, -1.4924712295542136e-05, 1.6447131515342132e-06,
                      -1.6206313523845764e-07, 1.3710980222090875e-08, -7.779469679215317e-10>(z);
  }
}

/// ln erfc(1 + t), fitted for t in [0, 3] and [0, 5], only as closely as 1 - erfc needs.
template <class T>
[[gnu::always_inline]] inline Batch<T> log_erfc_beyond_one(Batch<T> t) {
  if constexpr (kIsFloat<T>) {
    return polynomial<-1.8496056, -2.638966, -0.84312755, -0.04145859, 0.009810602, -0.001760456,
                      0.00016666326>(t);
  } else {
    return polynomial<-1.8496055099332482, -2.638967514234767, -0.8431072563599037,
                      -0.041561098014527786, 0.010033825063110945, -0.001977900462908629,
                      0.0002373132963853597, 2.63051944918508e-05, -2.72165684536183e-05,
                      9.696463602739357e-06, -2.1579801436840934e-06, 2.2458605306626188e-07,
                      4.7068577298813924e-08, -2.9040052417090598e-08, 7.311167082315889e-09,
                      -1.097562214082294e-09, 9.523513470815888e-11, -3.6914689007098466e-12>(t);
  }
}

template <class T>
[[gnu::always_inline]] inline Batch<T> erf(Batch<T> x) {
  const Batch<T> one = constant<T, 1>();
  const Batch<T> a = at_most(abs(x), constant<T, by_type<T>(4, 6)>());
  const Batch<T> near = a + a * erf_ratio_excess(a * a);
  const Batch<T> far = one - exp_in_range(log_erfc_beyond_one(a - one));
  return select(a < one, near, far) | sign_of(x);
}

/// (1 + 2a) exp(a²) erfc(a) - 1, which stays within [0, 0.3].
template <class T>
[[gnu::always_inline]] inline Batch<T> scaled_erfc_excess(Batch<T> a) {
  const Batch<T> t = a / (a + constant<T, by_type<T>(2, 4)>());
  const Batch<T> centred = t - constant<T, 0.5>();
  // Fits of the result over t, for a in [0, 10.2] and [0, 27.5].
  if constexpr (kIsFloat<T>) {
    return t * polynomial<0.5539568, -1.4789695, 1.6296877, -0.634489, -0.46555862, 0.41526827,
                          0.27427146, -0.21219832, -0.20498125>(centred);
  } else {
    return t *
           polynomial<0.465990237251105, -1.4904649418644615, 3.1039671005498852,
                      -5.118381333024029, 7.003512552885512, -8.008123665969135, 7.525960508010386,
                      -5.537037032435895, 2.7808342284260656, -0.40893141343706374,
                      -0.7340570100618997, 0.6519632020107543, -0.07002866037903555,
                      -0.2597611116872054, 0.15170729128074772, 0.07129037759797889,
                      -0.10308922131302256, -0.01266008558979563, 0.0582717064529281,
                      0.004214845651772667, -0.02483544114390259, -0.0075465918042908085>(centred);
  }
}

template <class T>
[[gnu::always_inline]] inline Batch<T> erfc(Batch<T> x) {
  const Batch<T> one = constant<T, 1>();
  const Batch<T> a = at_most(abs(x), constant<T, by_type<T>(10.2, 27.5)>());

  // exp(-a²) = 2^-n (1 + e). The square is taken in two parts, since exp magnifies its rounding.
  const Batch<T> high = leading_bits<std::numeric_limits<T>::digits / 2>(a);
  const Batch<T> n = round_to_whole(a * a * constant<T, std::numbers::log2e>());
  const Batch<T> r = (n * constant<T, kLn2High<T>>() - high * high) +
                     (n * constant<T, kLn2Low<T>>() - (a - high) * (a + high));
  const Batch<T> e = r + exp_beyond_linear(r);

  const Batch<T> g = scaled_erfc_excess(a);
  const Batch<T> tail = scale_by_power_of_two((one + (e + g + e * g)) / (one + (a + a)), -n);
  return select(x < Batch<T>(0), constant<T, 2>() - tail, tail);
}

}  // namespace nd::kernels::math
