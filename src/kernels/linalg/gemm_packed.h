#pragma once

#include "kernels/linalg/layer.h"

namespace nd::kernels {

/// A strip of A of this depth stays in the L1 cache while a block of B streams past it from L2.
inline constexpr size_t kBlockDepth = 256;

/// The size of the fewest equal parts of at most `limit`, so that no sliver is left over.
constexpr size_t even_part(size_t total, size_t limit) {
  return (total - 1) / ((total - 1) / limit + 1) + 1;
}

/// gemm by packed, cache-sized blocks. Takes any sizes above zero.
template <class T>
void gemm_packed(GemmMode mode, size_t m, size_t n, size_t k, const StridedMatrix<T>& a,
                 const Weights<T>& b, T* c, size_t c_stride,
                 const TileEpilogue<T>* finish = nullptr);

}  // namespace nd::kernels
