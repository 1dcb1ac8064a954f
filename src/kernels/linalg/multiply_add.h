#pragma once

#include "kernels/fma.h"
#include "kernels/linalg/gemm.h"

namespace nd::kernels {

/// Puts a finished sum of products into its element of C.
template <class T>
void write_sum(GemmMode mode, T sum, T& c) {
  c = mode == GemmMode::kAssign ? sum : mode == GemmMode::kAdd ? c + sum : c - sum;
}

}  // namespace nd::kernels
