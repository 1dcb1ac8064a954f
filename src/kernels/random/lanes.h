#pragma once

#include <cstdint>
#include <cstring>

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
void store_lanes(T* target, Vector<T> values) {
  store(target, as_batch<T>(values));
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

inline Floats to_floats(Doubles a, Doubles b) {
  return __builtin_convertvector(__builtin_shufflevector(a, b, 0, 1, 2, 3), Floats);
}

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
