// A polynomial is the vector of its coefficients, from the highest power down.
#include "array/elements.h"
#include "array/promotion.h"
#include "core/error.h"
#include "ops/checks.h"
#include "ops/families.h"
#include "ops/overflow.h"
#include "ops/registry/call.h"
#include "primitives/convert.h"
#include "primitives/decompositions/decompositions.h"
#include "primitives/decompositions/factor.h"
#include "primitives/decompositions/least_squares.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/elementwise/exponential.h"
#include "primitives/elementwise/selection.h"
#include "primitives/index/sequence.h"
#include "primitives/linalg/matmul.h"
#include "primitives/reduce/reduce.h"
#include "primitives/shape/join.h"
#include "primitives/shape/views.h"

namespace nd {
namespace {

NDArray polyval(const NDArray& p, const NDArray& x) {
  require_min_rank_of("p", p, 1);
  const DType dtype = result_dtype({p, x});
  NDArray y = filled(broadcast_shapes(p.shape().from(1), x.shape()), 0.0, widen_half(dtype));
  if (!inferring()) {
    for (const NDArray& coefficient : unstack(p, 0)) y = y * x + coefficient;
  }
  return astype(y, dtype);
}

Arrays polyfit(const NDArray& x, const NDArray& y, int64_t degree, std::optional<double> rcond,
               bool full, const NDArray& w, const Arguments& arguments) {
  constexpr size_t kCov = 6;
  const bool is_unscaled =
      std::holds_alternative<std::string>(arguments.values()[kCov]) && arguments.choice(kCov) == 0;
  require_count("deg", degree);
  require_rank_of("x", x, 1);
  require_shape_of("y", y, y.ndim() == 2 ? Shape{x.size(), y.dim(1)} : x.shape());
  require_shape_of("w", w, x.shape());
  if (x.size() == 0) fail(ErrorCode::kShape, "expected at least one point in x");

  const auto column = [](const NDArray& vector) { return expand_dims(vector, {1}); };
  const auto like_y = [&](const NDArray& columns) {
    return y.ndim() == 1 ? squeeze(columns, {-1}) : columns;
  };
  const int64_t order = add_sizes(degree, 1);
  NDArray a = pow(column(x), flip(iota(order, DType::kFloat64), {0}));
  NDArray b = astype(y.ndim() == 1 ? column(y) : y, DType::kFloat64);
  if (w) {
    a = a * column(w);
    b = b * column(w);
  }
  require_all(isfinite(a), "finite x and w");
  // Columns of equal length make the problem better conditioned.
  const NDArray squares = sum(square(a), Dims{0});
  const NDArray scale = sqrt(where(squares, squares, number(1)));
  a = a / scale;
  const auto count = static_cast<double>(std::max<int64_t>(x.size(), 1));
  const double epsilon = x.dtype() == DType::kFloat32 ? FLT_EPSILON : DBL_EPSILON;
  const NDArray cutoff = scalar(rcond.value_or(count * epsilon), DType::kFloat64);
  require_all(greater_equal(cutoff, number(0)), "0 or more for rcond");
  Arrays results =
      full ? call_many("lstsq", {a, b, cutoff}) : Arrays{least_squares(a, b, cutoff)[0]};
  const NDArray solution = results[0];
  results[0] = like_y(solution / column(scale));
  if (full) {
    results.push_back(cutoff);
  } else if (is_unscaled || arguments.boolean(kCov)) {
    if (!is_unscaled && x.size() != kUnknown && x.size() <= order) {
      fail(ErrorCode::kShape, "expected more than ", order, " points to scale the covariance");
    }
    const NDArray normal = matmul(swap_axes(a, 0, 1), a);
    NDArray spread = expand_dims(call("inv", {normal}) / column(scale) / scale, {2});
    if (!is_unscaled) {
      spread = spread * sum(square(b - matmul(a, solution)), Dims{0}) /
               (count - static_cast<double>(order));
    }
    results.push_back(like_y(spread));
  }
  return results;
}

/// The eigenvalues of the companion matrix. Zeros at the end of p give roots that are exactly 0.
NDArray roots(const NDArray& p) {
  require_rank_of("p", p, 1);
  const DType dtype = complex_for(decomposed_dtype(p.dtype()));
  if (inferring()) return NDArray::without_data(dtype, {kUnknown});
  require_all(isfinite(p), "finite coefficients");
  const Dims places = known_integers(call("nonzero", {p}));
  const int64_t degree = places.empty() ? 0 : p.size() - 1 - places[0];
  if (degree == 0) return NDArray::empty(dtype, {0});
  const NDArray terms =
      astype(narrow(p, 0, places[0], degree + 1), promote(p.dtype(), DType::kFloat64));
  const NDArray top = reshape(-narrow(terms, 0, 1, degree) / narrow(terms, 0, 0, 1), {1, degree});
  return astype(eigvals(concat({top, call("eye", {degree - 1, degree})}, 0)), dtype);
}

constexpr Op kOps[] = {
    {"polyval(p: array, x: array, *, overflow) -> y: promote(p, x)",
     "The values at x of the polynomial with the coefficients p, highest power first.",
     bind_checked<polyval, kEstimated>, kComplex},
    {"polyfit(x: array, y: array, deg: int, *, rcond: float?, full: bool = false, w: array?, "
     "cov: 'unscaled'|bool = false) -> p: float64...",
     "The coefficients, highest power first, of the polynomial that fits y, or each column of y, "
     "by least squares. w multiplies the residuals. With cov, their covariance follows; with full, "
     "the rest of lstsq's results, and rcond.",
     bind<polyfit>},
    {"roots(p: array) -> roots: complex(p)",
     "The roots of the polynomial with the coefficients p, highest power first.", bind<roots>,
     kComplex},
};

}  // namespace

std::span<const Op> polynomial_ops() { return kOps; }

}  // namespace nd
