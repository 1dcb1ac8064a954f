#include "kernels/linalg/multiply_run.h"

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <utility>

#include "kernels/parallel.h"
#include "kernels/simd.h"

namespace nd::kernels {
namespace {

/// Up to this length, a dot product takes less time than a call of gemm does to begin.
constexpr size_t kShortDot = 16;

template <class T>
[[gnu::noinline]] void short_dots(size_t count, size_t k, MatrixRun<T> a, MatrixRun<T> b, T* c) {
  for (size_t i = 0; i < count; ++i) {
    T sum = 0;
#pragma clang loop unroll(disable) vectorize(disable)
    for (size_t p = 0; p < k; ++p) sum += *a[i].at(0, p) * *b[i].at(p, 0);
    c[i] = sum;
  }
}

/// One row of integers times `n` columns, four at a time. WebAssembly's product of 64-bit lanes
/// is slower than two scalar ones.
template <class T>
[[gnu::noinline]] void multiply_row(size_t n, size_t k, const T* row, StridedMatrix<T> b, T* c) {
  constexpr size_t kGroup = 4;
  for (size_t j = 0; j < n; j += kGroup) {
    const T* columns[kGroup];
    for (size_t g = 0; g < kGroup; ++g) columns[g] = b.at(0, std::min(j + g, n - 1));
    T sums[kGroup] = {};
    size_t p = 0;
    if constexpr (sizeof(T) == 4) {
      Batch<T> partial[kGroup] = {T{0}, T{0}, T{0}, T{0}};
      for (; p + kLanes<T> <= k; p += kLanes<T>) {
        for (size_t g = 0; g < kGroup; ++g) partial[g] += load(row + p) * load(columns[g] + p);
      }
      for (size_t g = 0; g < kGroup; ++g) sums[g] = __builtin_reduce_add(as_vector(partial[g]));
    }
#pragma clang loop unroll(disable) vectorize(disable)
    for (; p < k; ++p) {
      for (size_t g = 0; g < kGroup; ++g) sums[g] += row[p] * columns[g][p];
    }
    for (size_t g = 0; g < kGroup && j + g < n; ++g) c[j + g] = sums[g];
  }
}

template <std::unsigned_integral T>
void multiply(size_t m, size_t n, size_t k, StridedMatrix<T> a, StridedMatrix<T> b, T* c) {
  constexpr size_t kCachedColumns = 32;
  for (size_t j = 0; j < n; j += kCachedColumns) {
    for (size_t i = 0; i < m; ++i) {
      multiply_row(std::min(kCachedColumns, n - j), k, a.at(i, 0), b.from(0, j), c + i * n + j);
    }
  }
}

template <std::floating_point T>
void multiply(size_t m, size_t n, size_t k, StridedMatrix<T> a, StridedMatrix<T> b, T* c) {
  gemm(GemmMode::kAssign, m, n, k, a, b, c, n);
}

}  // namespace

template <class T>
void multiply_run(size_t count, size_t m, size_t n, size_t k, const MatrixRun<T>& a,
                  const MatrixRun<T>& b, T* c) {
  if (m == 1 && n == 1 && k <= kShortDot) return short_dots(count, k, a, b, c);

  // Where one operand is shared, the other's matrices may stack into one.
  StridedMatrix<T> stack = a.first;
  StridedMatrix<T> shared = b.first;
  if (count > 1 && a.step == 0 && n == 1) {
    stack = {b.first.data, b.step, b.first.row_stride};
    shared = a.first.transposed();
    n = std::exchange(m, std::exchange(count, 1));
  } else if (count > 1 && b.step == 0 && (m == 1 || a.step == stack.row_stride * int64_t(m))) {
    if (m == 1) stack.row_stride = a.step;
    m *= std::exchange(count, 1);
  }
  split_batch(count, static_cast<double>(m * n) * k / 4 + 20, [&](size_t first, size_t size) {
    for (size_t i = first; i < first + size; ++i) {
      multiply(m, n, k, MatrixRun<T>{stack, a.step}[i], MatrixRun<T>{shared, b.step}[i],
               c + i * m * n);
    }
  });
}

template void multiply_run(size_t, size_t, size_t, size_t, const MatrixRun<float>&,
                           const MatrixRun<float>&, float*);
template void multiply_run(size_t, size_t, size_t, size_t, const MatrixRun<double>&,
                           const MatrixRun<double>&, double*);
template void multiply_run(size_t, size_t, size_t, size_t, const MatrixRun<uint32_t>&,
                           const MatrixRun<uint32_t>&, uint32_t*);
template void multiply_run(size_t, size_t, size_t, size_t, const MatrixRun<uint64_t>&,
                           const MatrixRun<uint64_t>&, uint64_t*);

}  // namespace nd::kernels
