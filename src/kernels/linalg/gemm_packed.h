#pragma once

#include "kernels/linalg/gemm.h"

namespace nd::kernels {

/// gemm by packed, cache-sized blocks. Takes any sizes above zero.
template <class T>
void gemm_packed(GemmMode mode, size_t m, size_t n, size_t k, const StridedMatrix<T>& a,
                 const StridedMatrix<T>& b, T* c, size_t c_stride);

}  // namespace nd::kernels
