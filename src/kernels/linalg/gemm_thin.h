#pragma once

#include "kernels/linalg/gemm.h"

namespace nd::kernels {

inline constexpr size_t kThinSize = 4;

/// gemm where m or n is at most kThinSize: dot, matrix-vector and skinny products. The large
/// operand is read once, unpacked, and long sums are pairwise. Takes sizes above zero, and not
/// kSubtractInOrder.
template <class T>
void gemm_thin(GemmMode mode, size_t m, size_t n, size_t k, const StridedMatrix<T>& a,
               const StridedMatrix<T>& b, T* c, size_t c_stride);

}  // namespace nd::kernels
