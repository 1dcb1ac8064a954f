#include "kernels/linalg/triangular_solve.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "test_matrix.h"

namespace nd::kernels {
namespace {

/// Solves for whole numbers, which every step keeps exact. What must not be read is NaN.
template <class T>
void expect_exact_solution(Triangle triangle, Diagonal diagonal, size_t n, size_t columns,
                           ImageLayout layout) {
  std::mt19937 random(n);
  const size_t stride = columns + 1;
  const std::vector<T> x = random_integers<T>(n * stride, 5, random);
  std::vector<T> a = random_integers<T>(n * n, 5, random);
  std::vector<T> b = x;
  const bool unit = diagonal == Diagonal::kUnit;
  for (size_t i = 0; i < n; ++i) {
    std::fill_n(&b[i * stride], columns, 0);
    a[i * n + i] = unit ? 1 : 49;
    for (size_t p = 0; p < n; ++p) {
      const bool inside = triangle == Triangle::kLower ? p <= i : p >= i;
      for (size_t j = 0; inside && j < columns; ++j)
        b[i * stride + j] += a[i * n + p] * x[p * stride + j];
      if (!inside || (unit && p == i)) a[i * n + p] = kNaN<T>;
    }
  }
  triangular_solve(triangle, diagonal, n, columns, LaidOut(a, n, n, layout).view(), b.data(),
                   stride);
  EXPECT_EQ(b, x) << "n " << n << ", columns " << columns;
}

TEST(TriangularSolve, EveryFormRecoversAnExactSolution) {
  for (const size_t n : {0, 1, 5, 8, 9, 30, 67}) {
    for (const size_t columns : {0, 1, 6, 23}) {
      for (const Triangle triangle : {Triangle::kLower, Triangle::kUpper}) {
        for (const Diagonal diagonal : {Diagonal::kStored, Diagonal::kUnit}) {
          for (const ImageLayout layout : kLayouts) {
            expect_exact_solution<float>(triangle, diagonal, n, columns, layout);
            expect_exact_solution<double>(triangle, diagonal, n, columns, layout);
          }
        }
      }
    }
  }
}

}  // namespace
}  // namespace nd::kernels
