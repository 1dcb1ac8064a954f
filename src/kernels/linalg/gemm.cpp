#include "kernels/linalg/gemm.h"

#include <algorithm>

#include "kernels/linalg/gemm_packed.h"
#include "kernels/linalg/gemm_small.h"
#include "kernels/linalg/gemm_thin.h"

namespace nd::kernels {
namespace {

/// Up to these sizes, packing costs more than it saves.
constexpr size_t kSmallRows = 12;
constexpr size_t kSmallColumns = 12;

/// The rows given to one call of gemm_small, which reads them again for each vector of columns.
constexpr size_t kSmallBand = 128;

}  // namespace

template <class T>
void gemm(GemmMode mode, size_t m, size_t n, size_t k, StridedMatrix<T> a, StridedMatrix<T> b, T* c,
          size_t c_stride) {
  if (m == 0 || n == 0) return;
  if (k == 0) {
    if (mode != GemmMode::kAssign) return;
    for (size_t i = 0; i < m; ++i) std::fill_n(c + i * c_stride, n, T{0});
    return;
  }
  if (mode != GemmMode::kSubtractInOrder) {
    if (k <= kSmallDepth && n <= kSmallColumns && m <= kSmallRows) {
      return gemm_small(mode, m, n, k, a, b, c, c_stride);
    }
    // Rows this short would leave gemm_thin adding more across lanes than along them.
    if (n <= kThinSize && k <= std::min(kSmallDepth, 8 * n) && a.row_stride != 1) {
      for (size_t i = 0; i < m; i += kSmallBand) {
        gemm_small(mode, std::min(kSmallBand, m - i), n, k, a.from(i, 0), b, c + i * c_stride,
                   c_stride);
      }
      return;
    }
    if (std::min(m, n) <= kThinSize) return gemm_thin(mode, m, n, k, a, b, c, c_stride);
  }
  gemm_packed<T>(mode, m, n, k, a, {b}, c, c_stride);
}

bool takes_packed_weights(size_t m, size_t n) { return std::min(m, n) > kThinSize; }

template <class T>
void multiply_and_finish(size_t m, size_t n, size_t k, const StridedMatrix<T>& a,
                         const Weights<T>& b, const TileEpilogue<T>& finish, T* c) {
  if (takes_packed_weights(m, n))
    return gemm_packed(GemmMode::kAssign, m, n, k, a, b, c, n, &finish);
  gemm(GemmMode::kAssign, m, n, k, a, b.matrix, c, n);
  const TileEpilogue<T> rule = finish;
  for (size_t i = 0; i < m; ++i, c += n) {
#pragma clang loop unroll(disable) interleave(disable)
    for (size_t j = 0; j < n; ++j) c[j] = rule.of(c[j], j);
  }
}

template void gemm(GemmMode, size_t, size_t, size_t, StridedMatrix<float>, StridedMatrix<float>,
                   float*, size_t);
template void gemm(GemmMode, size_t, size_t, size_t, StridedMatrix<double>, StridedMatrix<double>,
                   double*, size_t);
template void multiply_and_finish(size_t, size_t, size_t, const StridedMatrix<float>&,
                                  const Weights<float>&, const TileEpilogue<float>&, float*);
template void multiply_and_finish(size_t, size_t, size_t, const StridedMatrix<double>&,
                                  const Weights<double>&, const TileEpilogue<double>&, double*);

}  // namespace nd::kernels
