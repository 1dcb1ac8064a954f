#include "kernels/linalg/from_lu.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/buffer.h"
#include "kernels/linalg/solve_run.h"

namespace nd::kernels {
namespace {

constexpr size_t kBlockColumns = 96;

/// Turns the identity into L⁻¹. Passing over its zeros saves a third of the work of inverting A.
template <class T>
void invert_lower(StridedMatrix<T> factors, size_t n, T* identity) {
  for (size_t j = 0; j < n; j += kBlockColumns) {
    triangular_solve(Triangle::kLower, Diagonal::kUnit, n - j, std::min(kBlockColumns, n - j),
                     factors.from(j, j), identity + j * (n + 1), n, GemmMode::kSubtract);
  }
}

}  // namespace

template <class T>
[[gnu::noinline]] void permute_rows(bool inverse, size_t count, size_t n, size_t columns,
                                    MatrixRun<T> source, MatrixRun<int32_t> orders, T* target) {
  constexpr size_t kWorthACall = 16;
  const bool whole_rows = columns >= kWorthACall && source.first.column_stride == 1;
  for (size_t matrix = 0; matrix < count; ++matrix, target += n * columns) {
    for (size_t i = 0; i < n; ++i) {
      const auto other = static_cast<size_t>(*orders[matrix].at(i, 0));
      const StridedMatrix<T> from = source[matrix].from(inverse ? i : other, 0);
      T* const to = target + (inverse ? other : i) * columns;
      if (whole_rows) {
        std::memcpy(to, from.data, columns * sizeof(T));
        continue;
      }
#pragma clang loop unroll(disable) vectorize(disable)
      for (size_t j = 0; j < columns; ++j) to[j] = *from.at(0, j);
    }
  }
}

template <class T>
void lu_invert(const T* factors, const int32_t* permutation, size_t batch, size_t n, T* inverses) {
  const auto side = static_cast<ptrdiff_t>(n);
  const MatrixRun<T> run{{factors, side, 1}, side * side};
  std::memset(inverses, 0, batch * n * n * sizeof(T));
  if (n <= kBlockColumns) {
#pragma clang loop unroll(disable) vectorize(disable)
    for (size_t row = 0; row < batch * n; ++row) inverses[row * n + permutation[row]] = 1;
    solve_run(Triangle::kLower, Diagonal::kUnit, batch, n, n, run, inverses);
    return solve_run(Triangle::kUpper, Diagonal::kStored, batch, n, n, run, inverses);
  }
  const Scratch<T> unpermuted(n);
  for (size_t matrix = 0; matrix < batch; ++matrix, inverses += n * n, permutation += n) {
#pragma clang loop unroll(disable) vectorize(disable)
    for (size_t i = 0; i < n; ++i) inverses[i * (n + 1)] = 1;
    invert_lower(run[matrix], n, inverses);
    triangular_solve(Triangle::kUpper, Diagonal::kStored, n, n, run[matrix], inverses, n,
                     GemmMode::kSubtract);
    for (T* row = inverses; row != inverses + n * n; row += n) {
      std::memcpy(unpermuted.data(), row, n * sizeof(T));
      permute_rows<T>(true, 1, n, 1, {{unpermuted.data(), 1, 1}, 0}, {{permutation, 1, 1}, 0}, row);
    }
  }
}

void WideNumber::multiply_by(double factor) {
  const double product = fraction * factor;
  if (std::abs(product) > 0x1p-1000 && std::abs(product) < 0x1p1000) {
    fraction = product;
    return;
  }
  int exponents[2] = {};
  fraction = std::frexp(fraction, &exponents[0]) * std::frexp(factor, &exponents[1]);
  if (std::isfinite(fraction)) exponent += exponents[0] + exponents[1];
}

template <class T>
WideNumber lu_determinant(const T* factors, const int32_t* permutation, size_t n) {
  WideNumber product{1, 0};
  size_t inversions = 0;
  for (size_t i = 0; i < n; ++i) {
    product.multiply_by(factors[i * (n + 1)]);
#pragma clang loop unroll(disable) vectorize(disable)
    for (size_t j = 0; j < i; ++j) inversions += permutation[j] > permutation[i];
  }
  // Adding zero turns -0 into 0.
  product.fraction = product.fraction * (1 - 2 * static_cast<int>(inversions % 2)) + 0.0;
  return product;
}

template void permute_rows(bool, size_t, size_t, size_t, MatrixRun<float>, MatrixRun<int32_t>,
                           float*);
template void permute_rows(bool, size_t, size_t, size_t, MatrixRun<double>, MatrixRun<int32_t>,
                           double*);
template void lu_invert(const float*, const int32_t*, size_t, size_t, float*);
template void lu_invert(const double*, const int32_t*, size_t, size_t, double*);
template WideNumber lu_determinant(const float*, const int32_t*, size_t);
template WideNumber lu_determinant(const double*, const int32_t*, size_t);

}  // namespace nd::kernels
