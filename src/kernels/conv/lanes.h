#pragma once

#include <cstring>

#include "kernels/simd.h"

// Vectors of any width, so that one loop serves both whole vectors and the channels left over.
namespace nd::kernels {

template <size_t kWidth, class T>
[[gnu::always_inline]] inline Vector<T, kWidth> load_lanes(const T* source) {
  Vector<T, kWidth> values;
  std::memcpy(&values, source, sizeof values);
  return values;
}

template <class T, class Lanes>
[[gnu::always_inline]] inline void store_lanes(T* target, const Lanes& values) {
  static_assert(sizeof values[0] == sizeof(T));
  std::memcpy(target, &values, sizeof values);
}

}  // namespace nd::kernels
