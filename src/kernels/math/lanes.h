#pragma once

#include <cstdint>
#include <limits>
#include <type_traits>

#include "kernels/fma.h"
#include "kernels/math/constants.h"
#include "kernels/simd.h"

// What the math functions share: constants, polynomials and access to the bits of a float.
namespace nd::kernels::math {

template <class T>
inline constexpr bool kIsFloat = std::is_same_v<T, float>;

/// The value that suits T.
template <class T>
constexpr double by_type(double for_float, double for_double) {
  return kIsFloat<T> ? for_float : for_double;
}

template <class T>
using Bits = std::conditional_t<kIsFloat<T>, uint32_t, uint64_t>;
template <class T>
inline constexpr int kFractionBits = std::numeric_limits<T>::digits - 1;
template <class T>
inline constexpr int kExponentBias = std::numeric_limits<T>::max_exponent - 1;

/// Adding this rounds a smaller number to an integer, which the sum holds in its low bits.
template <class T>
inline constexpr double kRounder = by_type<T>(0x1.8p23, 0x1.8p52);

/// V8 rebuilds a vector literal at every use, with up to four instructions, but keeps a loaded one
/// in a register. A weak constant is one whose load the compiler may hoist but cannot fold.
template <class T, T kValue>
[[gnu::weak]] extern const T kStored = kValue;

template <class T, auto kValue>
[[gnu::always_inline]] inline Batch<T> constant() {
  return Batch<T>(kStored<T, static_cast<T>(kValue)>);
}

template <class T>
[[gnu::always_inline]] inline Batch<Bits<T>> to_bits(Batch<T> x) {
  return xsimd::bitwise_cast<Bits<T>>(x);
}

template <class T>
[[gnu::always_inline]] inline Batch<T> from_bits(Batch<Bits<T>> bits) {
  return xsimd::bitwise_cast<T>(bits);
}

/// Moves the low bits of x into the exponent field.
template <class T>
[[gnu::always_inline]] inline Batch<T> shift_to_exponent(Batch<T> x) {
  return from_bits<T>(to_bits(x) << kFractionBits<T>);
}

/// 2^n, for a whole n in the range of normal exponents.
template <class T>
[[gnu::always_inline]] inline Batch<T> power_of_two(Batch<T> n) {
  return shift_to_exponent(n + constant<T, kRounder<T> + kExponentBias<T>>());
}

template <class T>
[[gnu::always_inline]] inline Batch<T> round_to_whole(Batch<T> x) {
  const Batch<T> rounder = constant<T, kRounder<T>>();
  return (x + rounder) - rounder;
}

/// The first kDigits significant bits of x, so that products of such parts are exact.
template <int kDigits, class T>
[[gnu::always_inline]] inline Batch<T> leading_bits(Batch<T> x) {
  constexpr Bits<T> kMask = ~Bits<T>{0} << (std::numeric_limits<T>::digits - kDigits);
  return x & from_bits<T>(constant<Bits<T>, kMask>());
}

/// Zero with the sign of x.
template <class T>
[[gnu::always_inline]] inline Batch<T> sign_of(Batch<T> x) {
  return x & constant<T, -0.0>();
}

/// x in the lanes of the mask, and +0 in the others.
template <class T>
[[gnu::always_inline]] inline Batch<T> only_where(Mask<T> mask, Batch<T> x) {
  return x & Batch<T>(mask.data);
}

/// One instruction, and NaN in x stays NaN, which xsimd::min and max do not promise.
template <class T>
[[gnu::always_inline]] inline Batch<T> at_most(Batch<T> x, Batch<T> limit) {
#ifdef __wasm_simd128__
  return xsimd::min(x, limit);
#else
  return select(limit < x, limit, x);
#endif
}

template <class T>
[[gnu::always_inline]] inline Batch<T> at_least(Batch<T> x, Batch<T> limit) {
#ifdef __wasm_simd128__
  return xsimd::max(x, limit);
#else
  return select(x < limit, limit, x);
#endif
}

template <class T>
[[gnu::always_inline]] inline Batch<T> clamp_magnitude(Batch<T> x, Batch<T> limit) {
  return at_least(at_most(x, limit), -limit);
}

template <class T>
[[gnu::always_inline]] inline Batch<T> sqrt(Batch<T> x) {
  return xsimd::sqrt(x);
}

/// c0 + c2 s + c4 s² + ..., from every second coefficient.
template <double kFirst, double kSkipped = 0.0, double... kRest, class T>
[[gnu::always_inline]] inline Batch<T> alternate_terms(Batch<T> s) {
  if constexpr (sizeof...(kRest) == 0) {
    return constant<T, kFirst>();
  } else {
    return multiply_add(alternate_terms<kRest...>(s), s, constant<T, kFirst>());
  }
}

/// c0 + c1 x + c2 x² + ... The even and odd terms are summed apart, which halves the latency.
/// Coefficients in this folder are minimax fits (Remez exchange in mpmath), weighted by their
/// effect on the function's relative error; each use names the function fitted and its interval.
template <double kFirst, double... kRest, class T>
[[gnu::always_inline]] inline Batch<T> polynomial(Batch<T> x) {
  const Batch<T> square = x * x;
  return multiply_add(alternate_terms<kRest...>(square), x,
                      alternate_terms<kFirst, kRest...>(square));
}

/// Four floats as doubles.
struct Widened {
  Batch<double> low, high;
};

[[gnu::always_inline]] inline Widened widen(Batch<float> x) {
#ifdef __wasm_simd128__
  return {wasm_f64x2_promote_low_f32x4(x),
          wasm_f64x2_promote_low_f32x4(wasm_i64x2_shuffle(x, x, 1, 1))};
#else
  const Vector<float> v = as_vector(x);
  return {Batch<double>(v[0], v[1]), Batch<double>(v[2], v[3])};
#endif
}

[[gnu::always_inline]] inline Batch<float> narrow(Batch<double> low, Batch<double> high) {
#ifdef __wasm_simd128__
  return wasm_i64x2_shuffle(wasm_f32x4_demote_f64x2_zero(low), wasm_f32x4_demote_f64x2_zero(high),
                            0, 2);
#else
  const auto all = __builtin_shufflevector(as_vector(low), as_vector(high), 0, 1, 2, 3);
  return as_batch<float>(__builtin_convertvector(all, Vector<float>));
#endif
}

}  // namespace nd::kernels::math
