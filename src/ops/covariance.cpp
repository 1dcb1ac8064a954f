// Weighted means, and how variables vary together.
#include "array/elements.h"
#include "array/promotion.h"
#include "core/error.h"
#include "ops/checks.h"
#include "ops/families.h"
#include "ops/sizes.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/elementwise/exponential.h"
#include "primitives/elementwise/rounding.h"
#include "primitives/elementwise/selection.h"
#include "primitives/linalg/matmul.h"
#include "primitives/reduce/reduce.h"
#include "primitives/reduce/statistics.h"
#include "primitives/shape/diagonals.h"
#include "primitives/shape/join.h"
#include "primitives/shape/views.h"

namespace nd {
namespace {

NDArray total_weight(const NDArray& weights, const Axes& axes) {
  NDArray total = sum(weights, axes, true);
  require_all(total, "weights whose sum is not 0");
  return total;
}

Arrays average(const NDArray& a, const Axes& axes, const NDArray& weights, bool returned,
               bool keepdims) {
  const Reduction reduction(a.shape(), axes);
  const DType dtype = statistic_dtype(result_dtype({a, weights}));
  NDArray total = number(static_cast<double>(reduction.count));
  NDArray wide;
  if (weights) {
    wide = astype(weights, widen_half(dtype));
    if (axes && !(a.ndim() == weights.ndim() && shapes_agree(a.shape(), weights.shape()))) {
      require_shape_of("weights", weights, pick(a.shape(), normalize_axes(*axes, a.ndim())));
      wide = move_axes(with_leading_axes(wide, a.ndim()),
                       Dims::iota(a.ndim()).from(reduction.kept.size()), *axes);
    } else {
      require_shape_of("weights", weights, a.shape());
    }
    total = total_weight(wide, axes);
  }
  const NDArray y = weights ? sum(a * wide, axes, true) / total : mean(a, axes, true);
  Arrays results{reduction.finish(astype(y, dtype), keepdims)};
  if (returned) results.push_back(reduction.finish(filled(y.shape(), total, dtype), keepdims));
  return results;
}

/// A row for each variable.
NDArray as_variables(const NDArray& x, bool rowvar) {
  if (x.ndim() > 2) fail(ErrorCode::kShape, "expected a vector or a matrix, got ", x.shape());
  const NDArray rows = with_leading_axes(astype(x, DType::kFloat64), 2);
  return rowvar || x.ndim() < 2 ? rows : swap_axes(rows, 0, 1);
}

NDArray as_weights(const char* role, const NDArray& weights, int64_t count) {
  if (!weights) return number(1);
  require_shape_of(role, weights, {count});
  require_all(greater_equal(weights, number(0)), "weights of 0 or more");
  return astype(weights, DType::kFloat64);
}

NDArray covariance(const NDArray& m, const NDArray& y, bool rowvar, double ddof,
                   const NDArray& fweights = {}, const NDArray& aweights = {}) {
  NDArray x = as_variables(m, rowvar);
  if (y) x = concat({x, as_variables(y, rowvar)}, 0);
  const int64_t count = x.dim(1);
  if (!fweights && !aweights) {
    x = x - mean(x, Dims{1}, true);
    return matmul(x, swap_axes(x, 0, 1)) / std::max(static_cast<double>(count) - ddof, 0.0);
  }
  const NDArray counts = as_weights("fweights", fweights, count);
  require_all(equal(counts, trunc(counts)), "whole numbers for fweights");
  const NDArray importance = as_weights("aweights", aweights, count);
  const NDArray weights = counts * importance;
  const NDArray total = total_weight(weights, {});
  x = x - sum(x * weights, Dims{1}, true) / total;
  return matmul(x, swap_axes(x * weights, 0, 1)) /
         maximum(total - sum(weights * importance) / total * ddof, number(0));
}

/// As in NumPy, one variable gives a scalar.
NDArray finished(const NDArray& matrix, DType dtype) {
  if (!is_float(dtype)) fail(ErrorCode::kDType, "expected a float dtype, got ", dtype);
  return astype(known_size(matrix.dim(0)) == 1 ? reshape(matrix, {}) : matrix, dtype);
}

NDArray cov(const NDArray& m, const NDArray& y, bool rowvar, bool bias, std::optional<int64_t> ddof,
            const NDArray& fweights, const NDArray& aweights, DType dtype) {
  const auto lost = static_cast<double>(ddof.value_or(!bias));
  return finished(covariance(m, y, rowvar, lost, fweights, aweights), dtype);
}

NDArray corrcoef(const NDArray& x, const NDArray& y, bool rowvar, DType dtype) {
  const NDArray c = covariance(x, y, rowvar, 1);
  const NDArray deviations = sqrt(diagonal(c));
  const NDArray ratios = c / expand_dims(deviations, {1}) / deviations;
  return finished(clip(ratios, number(-1), number(1)), dtype);
}

constexpr Op kOps[] = {
    {"average(a: array, axis: ints?, weights: array?, *, returned: bool = false, "
     "keepdims: bool = false) -> y: quotient(a, weights)...",
     "The weighted mean over the axes, or over all. The weights have a's shape, or that of the "
     "axes. With returned, their sum follows.",
     bind<average>},
    {"cov(m: array, y: array?, *, rowvar: bool = true, bias: bool = false, ddof: int?, "
     "fweights: array?, aweights: array?, dtype: dtype = float64) -> covariance: dtype",
     "The covariance matrix of the rows of m and y, or without rowvar of their columns. fweights "
     "count each observation, and aweights weigh it.",
     bind<cov>},
    {"corrcoef(x: array, y: array?, *, rowvar: bool = true, dtype: dtype = float64) -> r: dtype",
     "Pearson's correlation matrix of the rows of x and y, or without rowvar of their columns.",
     bind<corrcoef>},
};

}  // namespace

std::span<const Op> covariance_ops() { return kOps; }

}  // namespace nd
