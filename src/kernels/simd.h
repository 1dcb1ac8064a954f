#pragma once

#include <cstddef>
#include <xsimd/xsimd.hpp>

namespace nd::kernels {

/// 128 bits of T. Native builds keep that width, so they run the loops that WebAssembly runs.
template <class T>
using Batch = xsimd::batch<T>;
template <class T>
using Mask = xsimd::batch_bool<T>;
template <class T>
inline constexpr size_t kLanes = Batch<T>::size;

static_assert(kLanes<float> == 4, "the kernels are written for 128-bit vectors");

template <class T>
Batch<T> load(const T* source) {
  return Batch<T>::load_unaligned(source);
}

template <class T>
void store(T* target, Batch<T> values) {
  values.store_unaligned(target);
}

/// Clang's portable vector type, for the shuffles, conversions and widening products that xsimd's
/// WebAssembly back end lacks or emulates lane by lane.
template <class T, size_t kCount = 16 / sizeof(T)>
using Vector [[gnu::vector_size(kCount * sizeof(T))]] = T;

template <class T>
Vector<T> as_vector(Batch<T> values) {
  return __builtin_bit_cast(Vector<T>, values.data);
}

template <class T>
Batch<T> as_batch(Vector<T> values) {
  return __builtin_bit_cast(typename Batch<T>::register_type, values);
}

}  // namespace nd::kernels
