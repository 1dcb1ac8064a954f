#pragma once

#include "kernels/linalg/gemm.h"
#include "kernels/simd.h"

namespace nd::kernels {

/// sum + a·b. Every vector product of gemm and the triangular solve goes through here, so this is
/// the one place for a build with a fused multiply-add to change. LU's panels never fuse, so equal
/// rows would then cancel exactly only if kSubtractInOrder and the solve were kept unfused too.
template <class T>
Batch<T> multiply_add(Batch<T> a, Batch<T> b, Batch<T> sum) {
  return sum + a * b;
}

/// Puts a finished sum of products into its element of C.
template <class T>
void write_sum(GemmMode mode, T sum, T& c) {
  c = mode == GemmMode::kAssign ? sum : mode == GemmMode::kAdd ? c + sum : c - sum;
}

}  // namespace nd::kernels
