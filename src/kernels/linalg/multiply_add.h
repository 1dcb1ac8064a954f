#pragma once

#include "kernels/linalg/gemm.h"
#include "kernels/simd.h"

namespace nd::kernels {

/// sum + a·b, which the relaxed variant may round only once. A file that uses it belongs among
/// CMakeLists.txt's fusing_sources. Samplers never do, nor do LU's panels.
template <class T>
Batch<T> multiply_add(Batch<T> a, Batch<T> b, Batch<T> sum) {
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

/// Puts a finished sum of products into its element of C.
template <class T>
void write_sum(GemmMode mode, T sum, T& c) {
  c = mode == GemmMode::kAssign ? sum : mode == GemmMode::kAdd ? c + sum : c - sum;
}

}  // namespace nd::kernels
