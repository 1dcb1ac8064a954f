#pragma once

#include <optional>

#include "kernels/linalg/triangular_solve.h"

namespace nd::kernels {

struct BadPivot {
  size_t matrix;
  size_t column;
  double value;
};

/// Replaces one triangle of `batch` contiguous symmetric n×n matrices by its Cholesky factor, and
/// the other, whose values play no part, by zeros. It stops at the first pivot that is zero or
/// negative; NaN spreads instead. T is float or double.
template <class T>
std::optional<BadPivot> cholesky_factor(Triangle triangle, size_t batch, size_t n, T* matrices);

}  // namespace nd::kernels
