#pragma once

#include <cstdint>
#include <type_traits>

#include "kernels/simd.h"

#ifdef __wasm_simd128__
#include <wasm_simd128.h>
#endif

// The vector operations that the samplers need beyond the operators of Vector.
namespace nd::kernels {

using Words = Vector<uint32_t>;
using Ints = Vector<int32_t>;
using Floats = Vector<float>;
using Longs = Vector<uint64_t>;
using Doubles = Vector<double>;

template <class T>
Vector<T> load_lanes(const T* source) {
  return as_vector(load(source));
}

template <class T>
void store_lanes(T* target, std::type_identity_t<Vector<T>> values) {
  store(target, as_batch<T>(values));
}

/// A constant in every lane, read from memory. V8 builds a literal vector afresh at each use, from
/// three instructions; and LLVM turns a widening product with a literal into a full 64-bit one.
template <auto kValue>
Vector<decltype(kValue)> constant() {
  using Lanes = Vector<decltype(kValue)>;
  static constexpr Lanes kStored = Lanes{} + kValue;
  return *static_cast<const volatile Lanes*>(&kStored);
}

template <class To, class From>
To bits_as(From values) {
  return __builtin_bit_cast(To, values);
}

/// The low and the high words of the four 64-bit values in `a` then `b`.
template <class Wide>
Words low_words(Wide a, Wide b) {
  return __builtin_shufflevector(bits_as<Words>(a), bits_as<Words>(b), 0, 2, 4, 6);
}
template <class Wide>
Words high_words(Wide a, Wide b) {
  return __builtin_shufflevector(bits_as<Words>(a), bits_as<Words>(b), 1, 3, 5, 7);
}

/// The low halves of the eight words in `a` then `b`.
template <class Narrow>
Vector<int16_t> low_halves(Narrow a, Narrow b) {
  using Halves = Vector<int16_t>;
  return __builtin_shufflevector(bits_as<Halves>(a), bits_as<Halves>(b), 0, 2, 4, 6, 8, 10, 12, 14);
}

/// Stores a[0], b[0], a[1], b[1], and so on.
inline void store_interleaved(float* target, Floats a, Floats b) {
  store_lanes(target, __builtin_shufflevector(a, b, 0, 4, 1, 5));
  store_lanes(target + 4, __builtin_shufflevector(a, b, 2, 6, 3, 7));
}
inline void store_interleaved(double* target, Doubles a, Doubles b) {
  store_lanes(target, __builtin_shufflevector(a, b, 0, 2));
  store_lanes(target + 2, __builtin_shufflevector(a, b, 1, 3));
}

inline Floats as_floats(Ints values) { return __builtin_convertvector(values, Floats); }

inline Floats to_floats(Doubles a, Doubles b) {
  return __builtin_convertvector(__builtin_shufflevector(a, b, 0, 1, 2, 3), Floats);
}

template <class Lanes>
Lanes absolute(Lanes x) {
  return __builtin_elementwise_abs(x);
}

template <class Lanes>
Lanes square_root(Lanes x) {
  return __builtin_elementwise_sqrt(x);
}

/// One instruction on x86, since it ignores NaN and the sign of zero.
template <class Lanes>
Lanes smaller(Lanes a, Lanes b) {
  return b < a ? b : a;
}

inline Doubles round_down(Doubles x) { return __builtin_elementwise_floor(x); }

struct WideProducts {
  Words low;
  Words high;
};

inline WideProducts multiply_wide(Words a, Words b) {
#ifdef __wasm_simd128__
  const v128_t first = wasm_u64x2_extmul_low_u32x4(bits_as<v128_t>(a), bits_as<v128_t>(b));
  const v128_t second = wasm_u64x2_extmul_high_u32x4(bits_as<v128_t>(a), bits_as<v128_t>(b));
#else
  const Longs first = Longs{a[0], a[1]} * Longs{b[0], b[1]};
  const Longs second = Longs{a[2], a[3]} * Longs{b[2], b[3]};
#endif
  return {low_words(first, second), high_words(first, second)};
}

/// Bit i is set if lane i is negative, as a comparison's true lanes are.
inline uint32_t sign_bits(Ints values) {
#ifdef __wasm_simd128__
  return wasm_i32x4_bitmask(bits_as<v128_t>(values));
#else
  return (as_batch<int32_t>(values) < 0).mask();
#endif
}

}  // namespace nd::kernels
