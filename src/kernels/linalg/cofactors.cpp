#include "kernels/linalg/cofactors.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "kernels/decompositions/vectors.h"
#include "kernels/linalg/from_lu.h"

namespace nd::kernels {

// Complete pivoting leaves the zero pivot for last. The cofactors are then the product of the other
// pivots times y·xᵀ, where yᵀ·L·U = 0, L·U·x = 0, and both vectors end in 1.
void singular_cofactors(double* matrix, size_t n, double* cofactors) {
  std::fill_n(cofactors, n * n, 0.0);
  std::vector<size_t> rows(n);
  std::iota(rows.begin(), rows.end(), 0);
  std::vector<size_t> columns = rows;
  const auto at = [&](size_t i, size_t j) -> double& { return matrix[i * n + j]; };
  WideNumber scale{1, 0};
  for (size_t k = 0; k + 1 < n; ++k) {
    size_t row = k;
    size_t column = k;
    for (size_t i = k; i < n; ++i) {
      if (largest_magnitude(&at(i, k), n - k) > std::fabs(at(row, column))) {
        row = i;
        for (size_t j = column = k; j < n; ++j) {
          if (std::fabs(at(i, j)) > std::fabs(at(i, column))) column = j;
        }
      }
    }
    const double pivot = at(row, column);
    if (pivot == 0) return;
    scale.multiply_by((row == k) == (column == k) ? pivot : -pivot);
    std::swap(rows[k], rows[row]);
    std::swap(columns[k], columns[column]);
    for (size_t j = 0; j < n; ++j) std::swap(at(k, j), at(row, j));
    for (size_t i = 0; i < n; ++i) std::swap(at(i, k), at(i, column));
    for (size_t i = k + 1; i < n; ++i) {
      at(i, k) /= pivot;
      add_scaled(-at(i, k), &at(k, k + 1), &at(i, k + 1), n - k - 1);
    }
  }

  std::vector<double> x(n, 1.0);
  std::vector<double> y(n, 1.0);
  for (size_t k = n - 1; k-- > 0;) {
    x[k] = y[k] = 0;
    for (size_t j = k + 1; j < n; ++j) {
      x[k] -= at(k, j) / at(k, k) * x[j];
      y[k] -= at(j, k) * y[j];
    }
  }
  for (size_t i = 0; i < n; ++i) {
    for (size_t j = 0; j < n; ++j) {
      // Adding 0 turns -0 into 0.
      cofactors[rows[i] * n + columns[j]] =
          std::ldexp(scale.fraction * y[i] * x[j], scale.exponent) + 0.0;
    }
  }
}

}  // namespace nd::kernels
