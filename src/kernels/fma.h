#pragma once

#include "kernels/simd.h"

namespace nd::kernels {

/// sum + a·b, which the relaxed variant may round only once, in the files that are among
/// CMakeLists.txt's fusing_sources. Samplers never are, nor are LU's panels.
template <class T>
[[gnu::always_inline]] inline Batch<T> multiply_add(Batch<T> a, Batch<T> b, Batch<T> sum) {
#ifdef __wasm_relaxed_simd__
  if constexpr (sizeof(T) == 4) {
    return as_batch<T>(
        __builtin_wasm_relaxed_madd_f32x4(as_vector(a), as_vector(b), as_vector(sum)));
  } else {
    return as_batch<T>(
        __builtin_wasm_relaxed_madd_f64x2(as_vector(a), as_vector(b), as_vector(sum)));
  }
#else
  return sum + a * b;
#endif
}

}  // namespace nd::kernels
