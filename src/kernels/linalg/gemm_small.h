#pragma once

#include "kernels/linalg/gemm.h"

namespace nd::kernels {

inline constexpr size_t kSmallDepth = 32;

/// gemm straight from the operands, with no set-up: for tiny products, and for many short rows
/// times a tiny B. Takes sizes above zero with k up to kSmallDepth, and not kSubtractInOrder.
template <class T>
void gemm_small(GemmMode mode, size_t m, size_t n, size_t k, const StridedMatrix<T>& a,
                const StridedMatrix<T>& b, T* c, size_t c_stride);

}  // namespace nd::kernels
