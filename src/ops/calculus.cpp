// Functions that are known by samples: their values between those, slopes and integrals.
#include <cmath>

#include "array/elements.h"
#include "array/promotion.h"
#include "core/error.h"
#include "ops/checks.h"
#include "ops/families.h"
#include "ops/reshaping.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/elementwise/logic.h"
#include "primitives/elementwise/rounding.h"
#include "primitives/elementwise/selection.h"
#include "primitives/index/gather.h"
#include "primitives/reduce/reduce.h"
#include "primitives/reduce/scan.h"
#include "primitives/reduce/statistics.h"
#include "primitives/shape/join.h"
#include "primitives/shape/views.h"
#include "primitives/sort/sort.h"

namespace nd {
namespace {

NDArray first_of(const NDArray& x, size_t axis = 0) { return narrow(x, axis, 0, 1); }
NDArray last_of(const NDArray& x, size_t axis = 0) {
  return narrow(x, axis, x.shape()[axis] - 1, 1);
}

/// The points ascend. Place i of each table serves the x that have i points at or below them.
NDArray interpolate(const NDArray& x, const NDArray& points, const NDArray& values,
                    const NDArray& left, const NDArray& right) {
  const NDArray start = first_of(points);
  const NDArray end = last_of(points);
  const NDArray flat = filled({1}, 0.0, DType::kFloat64);
  const auto [later, earlier] = Neighbours(values, 0);
  // A line from an infinite value stays infinite, whatever its slope.
  const NDArray slopes = (later - except_where(isinf(earlier), earlier)) / differences(points, 0);
  const Selection at =
      select_slices({points.size() + 1}, search_sorted(points, x, true), 0, IndexMode::kClip);
  const NDArray base = gather(concat({first_of(values), values}, 0), at);
  const NDArray distance = clip(x, start, end) - gather(concat({start, points}, 0), at);
  NDArray y = gather(concat({flat, slopes, flat}, 0), at) * distance + base;
  // On a point, the value counts even if the next one is not finite.
  y = where(logical_and(isnan(y), logical_not(distance)), base, y);
  if (left) y = where(less(x, start), left, y);
  if (right) y = where(greater(x, end), right, y);
  return reshape(y, x.shape());
}

NDArray interp(const NDArray& x, const NDArray& xp, const NDArray& fp, const NDArray& left,
               const NDArray& right, std::optional<double> period) {
  require_rank_of("xp", xp, 1);
  require_shape_of("fp", fp, xp.shape());
  require_rank_of("left", left, 0);
  require_rank_of("right", right, 0);
  if (xp.size() == 0) fail(ErrorCode::kShape, "expected at least one point in xp");
  if (inferring()) return NDArray::without_data(DType::kFloat64, x.shape());
  const NDArray wanted = astype(x, DType::kFloat64);
  NDArray points = astype(xp, DType::kFloat64);
  NDArray values = astype(fp, DType::kFloat64);
  if (!period) {
    require_all(ascends(points), "xp to ascend: sort xp and fp by argsort(xp)");
    return interpolate(wanted, points, values, left, right);
  }
  const double length = std::fabs(*period);
  if (!(length > 0)) fail(ErrorCode::kArgument, "expected a period other than ", length);
  points = remainder(points, number(length));
  const NDArray order = argsort(points, 0);
  points = take(points, order, 0);
  values = take(values, order, 0);
  return interpolate(remainder(wanted, number(length)),
                     concat({last_of(points) - length, points, first_of(points) + length}, 0),
                     concat({last_of(values), values, first_of(values)}, 0), {}, {});
}

/// The distances between coordinates, or one distance for all, to broadcast with y's differences.
/// Integers are subtracted as such, since a float cannot hold a time in nanoseconds.
NDArray gaps_between(const NDArray& coordinates, size_t axis) {
  const DType dtype = is_integer(coordinates.dtype()) ? DType::kInt64 : DType::kFloat64;
  return differences(astype(coordinates, dtype), axis);
}

NDArray steps_along(const NDArray& y, size_t axis, const NDArray& coordinates) {
  if (coordinates.ndim() == 0) return astype(coordinates, y.dtype());
  require_shape_of("coordinates", coordinates, {y.shape()[axis]});
  const NDArray steps = gaps_between(coordinates, 0);
  return along_axis(astype(steps, y.dtype()), static_cast<int64_t>(axis), y.ndim());
}

NDArray derivative(const NDArray& f, size_t axis, const NDArray& steps, bool has_curved_edges) {
  const auto [later, earlier] = Neighbours(f, axis);
  NDArray inner;
  if (steps.ndim() == 0) {
    inner = (Neighbours(later, axis).later - Neighbours(earlier, axis).earlier) / (steps * 2);
  } else {
    const auto [ahead, behind] = Neighbours((later - earlier) / steps, axis);
    const auto [next, previous] = Neighbours(steps, axis);
    inner = (behind * next + ahead * previous) / (next + previous);
  }
  const auto edge = [&](decltype(&first_of) end_of) {
    const NDArray chord =
        (end_of(Neighbours(f, axis).later, axis) - end_of(Neighbours(f, axis).earlier, axis)) /
        (steps.ndim() == 0 ? steps : end_of(steps, axis));
    // A parabola's chord has the mean of the slopes at its ends.
    return has_curved_edges ? chord * 2 - end_of(inner, axis) : chord;
  };
  return concat({edge(first_of), inner, edge(last_of)}, static_cast<int64_t>(axis));
}

Arrays gradient(const NDArray& f, const Arrays& spacing, const Axes& given, int64_t edge_order) {
  const Dims axes = given ? normalize_axes(*given, f.ndim()) : Dims::iota(f.ndim());
  const bool is_shared = spacing.size() == 1 && spacing[0].ndim() == 0;
  if (!spacing.empty() && !is_shared && spacing.size() != axes.size()) {
    fail(ErrorCode::kArgument, "expected one distance, or a spacing for each of the axes ", axes);
  }
  if (edge_order != 1 && edge_order != 2) {
    fail(ErrorCode::kArgument, "expected 1 or 2 for edgeOrder, got ", edge_order);
  }
  const DType dtype = statistic_dtype(f.dtype());
  const NDArray wide = astype(f, widen_half(dtype));
  Arrays slopes;
  for (int64_t axis : axes) {
    if (f.dim(axis) != kUnknown && f.dim(axis) <= edge_order) {
      fail(ErrorCode::kShape, "expected more than ", edge_order, " samples along axis ", axis,
           ", got shape ", f.shape());
    }
    const NDArray steps = steps_along(
        wide, axis, spacing.empty() ? number(1) : spacing[is_shared ? 0 : slopes.size()]);
    slopes.push_back(
        astype(inferring() ? wide : derivative(wide, axis, steps, edge_order == 2), dtype));
  }
  return slopes;
}

NDArray trapezoid(const NDArray& y, const NDArray& x, const NDArray& dx, int64_t axis) {
  const size_t along = normalize_axis(axis, y.ndim());
  const DType dtype = statistic_dtype(result_dtype({y, x, dx}));
  const NDArray wide = astype(y, widen_half(dtype));
  const int64_t from_end = static_cast<int64_t>(along) - std::ssize(y.shape());
  NDArray steps = dx;
  if (x) {
    require_min_rank_of("x", x, 1);
    steps = x.ndim() == 1
                ? steps_along(wide, along, x)
                : astype(gaps_between(x, normalize_axis(from_end, x.ndim())), wide.dtype());
  }
  const auto [later, earlier] = Neighbours(wide, along);
  return astype(sum((later + earlier) * steps, Dims{from_end}) / 2, dtype);
}

constexpr Op kOps[] = {
    {"interp(x: array, xp: array, fp: array, left: array?, right: array?, period: float?) "
     "-> y: float64",
     "The values at x of straight lines between the points (xp, fp), where xp ascends. Beyond them "
     "it gives left and right, or the end values, unless there is a period.",
     bind<interp>},
    {"gradient(f: array, spacing: arrays?, *, axis: ints?, edgeOrder: int = 1) "
     "-> slopes: quotient(f)...",
     "The slopes of samples along the axes, or along all, by central differences. Each spacing is "
     "a distance or a vector of coordinates.",
     bind<gradient>, kVariadic},
    {"trapezoid(y: array, x: array?, dx: array = 1, axis: int = -1) -> area: quotient(y, x, dx)",
     "The integral along the axis by the trapezoidal rule, for samples at x, or dx apart.",
     bind<trapezoid>},
};

}  // namespace

std::span<const Op> calculus_ops() { return kOps; }

}  // namespace nd
