#include "kernels/linalg/triangular_solve.h"

#include "kernels/linalg/gemm_packed.h"
#include "kernels/linalg/multiply_add.h"
#include "kernels/linalg/pack.h"
#include "kernels/parallel.h"

namespace nd::kernels {
namespace {

/// More rows than an L1 cache has ways would evict each other when their stride is a power of two.
constexpr size_t kLeafRows = 8;
/// From this width on, a column is rounded alike whichever others are solved with it.
constexpr size_t kWideColumns = 16;

/// Forward substitution on kVectors vectors of B's columns.
template <size_t kVectors, class T>
[[gnu::noinline]] void substitute(Diagonal diagonal, size_t n, const StridedMatrix<T>& lower, T* b,
                                  ptrdiff_t b_stride) {
  for (size_t i = 0; i < n; ++i) {
    T* const row = b + static_cast<ptrdiff_t>(i) * b_stride;
    Batch<T> x[kVectors];
    for (size_t v = 0; v < kVectors; ++v) x[v] = load(row + v * kLanes<T>);
    for (size_t p = 0; p < i; ++p) {
      const Batch<T> factor = -Batch<T>(*lower.at(i, p));
      const T* const solved = b + static_cast<ptrdiff_t>(p) * b_stride;
      for (size_t v = 0; v < kVectors; ++v) {
        x[v] = multiply_add(factor, load(solved + v * kLanes<T>), x[v]);
      }
    }
    if (diagonal == Diagonal::kStored) {
      for (Batch<T>& values : x) values /= *lower.at(i, i);
    }
    for (size_t v = 0; v < kVectors; ++v) store(row + v * kLanes<T>, x[v]);
  }
}

template <class T>
void solve_leaf(Diagonal diagonal, size_t n, size_t columns, StridedMatrix<T> lower, T* b,
                ptrdiff_t b_stride) {
  constexpr size_t kStep = kLanes<T>;
  size_t j = 0;
  for (; j + 4 * kStep <= columns; j += 4 * kStep)
    substitute<4>(diagonal, n, lower, b + j, b_stride);
  for (; j + kStep <= columns; j += kStep) substitute<1>(diagonal, n, lower, b + j, b_stride);
  if (j == columns) return;

  T last[kLeafRows * kStep];
  for (size_t i = 0; i < n; ++i)
    store(last + i * kStep, gather_row<T>({b, b_stride, 1}, i, j, columns));
  substitute<1>(diagonal, n, lower, last, kStep);
  for (size_t i = 0; i < n; ++i) {
    copy_up_to<kStep>(last + i * kStep, columns - j, b + static_cast<ptrdiff_t>(i) * b_stride + j);
  }
}

template <class T>
void solve_by_halves(Triangle triangle, Diagonal diagonal, size_t n, size_t columns,
                     StridedMatrix<T> a, T* b, size_t b_stride, GemmMode update) {
  const auto stride = static_cast<ptrdiff_t>(b_stride);
  const bool lower = triangle == Triangle::kLower;
  if (n <= kLeafRows) {
    return solve_leaf(diagonal, n, columns, lower ? a : a.reversed(n),
                      lower ? b : b + (n - 1) * b_stride, lower ? stride : -stride);
  }
  // Solve one half of the rows, take it out of the other half, and solve that.
  const size_t first_rows = round_up(n / 2, kLeafRows);
  const size_t second_rows = n - first_rows;
  const size_t first = lower ? 0 : second_rows;
  const size_t second = lower ? first_rows : 0;
  T* const first_b = b + first * b_stride;
  T* const second_b = b + second * b_stride;
  solve_by_halves(triangle, diagonal, first_rows, columns, a.from(first, first), first_b, b_stride,
                  update);
  const StridedMatrix<T> solved{first_b, stride, 1};
  if (columns >= kWideColumns) {
    gemm_packed<T>(update, second_rows, columns, first_rows, a.from(second, first), {solved},
                   second_b, b_stride);
  } else {
    gemm(update, second_rows, columns, first_rows, a.from(second, first), solved, second_b,
         b_stride);
  }
  solve_by_halves(triangle, diagonal, second_rows, columns, a.from(second, second), second_b,
                  b_stride, update);
}

}  // namespace

template <class T>
void triangular_solve(Triangle triangle, Diagonal diagonal, size_t n, size_t columns,
                      StridedMatrix<T> a, T* b, size_t b_stride, GemmMode update) {
  if (n == 0 || columns == 0) return;
  split(columns, kWideColumns, static_cast<double>(n) * (n + 32) / (4 * kLanes<T>),
        [&](size_t first, size_t count) {
          solve_by_halves(triangle, diagonal, n, count, a, b + first, b_stride, update);
        });
}

template void triangular_solve(Triangle, Diagonal, size_t, size_t, StridedMatrix<float>, float*,
                               size_t, GemmMode);
template void triangular_solve(Triangle, Diagonal, size_t, size_t, StridedMatrix<double>, double*,
                               size_t, GemmMode);

}  // namespace nd::kernels
