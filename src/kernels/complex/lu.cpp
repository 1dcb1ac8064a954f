#include "kernels/complex/lu.h"

#include <algorithm>
#include <cmath>

#include "kernels/complex/number.h"
#include "kernels/decompositions/vectors.h"

namespace nd::kernels::complex {
namespace {

double extent(Complex z) { return std::fabs(z[0]) + std::fabs(z[1]); }

/// The first column whose pivot is zero, or n.
size_t factor(Complex* a, size_t n, int32_t* order) {
  size_t first_zero = n;
#pragma clang loop vectorize(disable) unroll(disable)
  for (size_t i = 0; i < n; ++i) order[i] = static_cast<int32_t>(i);
  for (size_t k = 0; k < n; ++k) {
    size_t best = k;
#pragma clang loop unroll(disable)
    for (size_t i = k + 1; i < n; ++i) {
      if (extent(a[i * n + k]) > extent(a[best * n + k])) best = i;
    }
    Complex* const pivot_row = a + k * n;
#pragma clang loop unroll(disable)
    for (size_t j = 0; j < n; ++j) std::swap(pivot_row[j], a[best * n + j]);
    std::swap(order[k], order[best]);
    const Complex pivot = pivot_row[k];
    if (extent(pivot) == 0) {
      first_zero = std::min(first_zero, k);
      continue;
    }
#pragma clang loop unroll(disable)
    for (Complex* row = pivot_row + n; row < a + n * n; row += n) {
      // A complex quotient may round where a real one does not, and equal rows must cancel.
      row[k] = extent(row[k] - pivot) == 0 ? Complex{1, 0} : quotient(row[k], pivot);
      add_scaled(-row[k], pivot_row + k + 1, row + k + 1, n - k - 1);
    }
  }
  return first_zero;
}

}  // namespace

std::optional<ZeroPivot> lu_factor(double* matrices, size_t batch, size_t n, int32_t* permutation) {
  std::optional<ZeroPivot> first;
  for (size_t i = 0; i < batch; ++i, matrices += 2 * n * n) {
    const size_t column = factor(reinterpret_cast<Complex*>(matrices), n, permutation + i * n);
    if (!first && column < n && std::isfinite(largest_magnitude(matrices, 2 * n * n)))
      first = {i, column};
  }
  return first;
}

void substitute(Triangle triangle, Diagonal diagonal, const double* a, size_t n, size_t columns,
                double* b) {
  const bool is_lower = triangle == Triangle::kLower;
  auto* const x = reinterpret_cast<Complex*>(b);
  for (size_t step = 0; step < n; ++step) {
    const size_t i = is_lower ? step : n - 1 - step;
    const Complex* const row = reinterpret_cast<const Complex*>(a) + i * n;
    Complex* const own = x + i * columns;
#pragma clang loop unroll(disable)
    for (size_t k = is_lower ? 0 : i + 1; k < (is_lower ? i : n); ++k) {
      add_scaled(-row[k], x + k * columns, own, columns);
    }
    if (diagonal == Diagonal::kUnit) continue;
#pragma clang loop unroll(disable)
    for (size_t j = 0; j < columns; ++j) own[j] = quotient(own[j], row[i]);
  }
}

WideComplex lu_determinant(const double* factors, const int32_t* permutation, size_t n) {
  int exponent = 0;
  const auto normalized = [&](Complex z) {
    double parts[] = {z[0], z[1]};
    if (std::isfinite(z[0]) && std::isfinite(z[1])) exponent += normalize(parts, 2);
    return Complex{parts[0], parts[1]};
  };
  Complex product = {1, 0};
  for (size_t i = 0; i < n; ++i) {
    product = normalized(
        times(product, normalized(reinterpret_cast<const Complex*>(factors)[i * (n + 1)])));
#pragma clang loop vectorize(disable) unroll(disable)
    for (size_t j = 0; j < i; ++j) product = permutation[j] > permutation[i] ? -product : product;
  }
  return {product[0] + 0.0, product[1] + 0.0, exponent};
}

}  // namespace nd::kernels::complex
