#include "kernels/linalg/solve_run.h"

#include "kernels/parallel.h"
#include "kernels/simd.h"

namespace nd::kernels {
namespace {

/// Forward substitution in registers, on one column of B or on a vector of them.
template <size_t kSize, class Values, class T>
[[gnu::always_inline]] inline void substitute(Diagonal diagonal, StridedMatrix<T> lower, T* b,
                                              ptrdiff_t b_stride) {
  Values x[kSize];
#pragma clang loop unroll(full)
  for (size_t i = 0; i < kSize; ++i, b += i < kSize ? b_stride : 0) {
    __builtin_memcpy(&x[i], b, sizeof(Values));
    for (size_t p = 0; p < i; ++p) x[i] -= *lower.at(i, p) * x[p];
    if (diagonal == Diagonal::kStored) x[i] /= *lower.at(i, i);
    __builtin_memcpy(b, &x[i], sizeof(Values));
  }
}

template <size_t kSize, class T>
[[gnu::noinline]] void solve_tiny(Triangle triangle, Diagonal diagonal, size_t count,
                                  size_t columns, MatrixRun<T> a, T* b) {
  size_t first_row = 0;
  auto b_stride = static_cast<ptrdiff_t>(columns);
  if (triangle == Triangle::kUpper) {
    a.first = a.first.reversed(kSize);
    first_row = (kSize - 1) * columns;
    b_stride = -b_stride;
  }
  for (size_t i = 0; i < count; ++i, b += kSize * columns) {
    size_t j = 0;
    for (; j + kLanes<T> <= columns; j += kLanes<T>) {
      substitute<kSize, Vector<T>>(diagonal, a[i], b + first_row + j, b_stride);
    }
#pragma clang loop unroll(disable) vectorize(disable)
    for (; j < columns; ++j) substitute<kSize, T>(diagonal, a[i], b + first_row + j, b_stride);
  }
}

template <class T>
void solve_each(Triangle triangle, Diagonal diagonal, size_t count, size_t n, size_t columns,
                const MatrixRun<T>& a, T* b) {
  if (n == 2) return solve_tiny<2>(triangle, diagonal, count, columns, a, b);
  if (n == 3) return solve_tiny<3>(triangle, diagonal, count, columns, a, b);
  if (n == 4) return solve_tiny<4>(triangle, diagonal, count, columns, a, b);
  for (size_t i = 0; i < count; ++i) {
    triangular_solve(triangle, diagonal, n, columns, a[i], b + i * n * columns, columns,
                     GemmMode::kSubtract);
  }
}

}  // namespace

template <class T>
void solve_run(Triangle triangle, Diagonal diagonal, size_t count, size_t n, size_t columns,
               const MatrixRun<T>& a, T* b) {
  split_batch(count, static_cast<double>(n * n) * columns / 4, [&](size_t first, size_t size) {
    solve_each<T>(triangle, diagonal, size, n, columns, {a[first], a.step},
                  b + first * n * columns);
  });
}

template void solve_run(Triangle, Diagonal, size_t, size_t, size_t, const MatrixRun<float>&,
                        float*);
template void solve_run(Triangle, Diagonal, size_t, size_t, size_t, const MatrixRun<double>&,
                        double*);

}  // namespace nd::kernels
