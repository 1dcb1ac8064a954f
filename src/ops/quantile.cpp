#include <cmath>

#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"
#include "ops/families.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/elementwise/rounding.h"
#include "primitives/elementwise/selection.h"
#include "primitives/index/gather.h"
#include "primitives/reduce/reduce.h"
#include "primitives/reduce/statistics.h"
#include "primitives/shape/views.h"
#include "primitives/sort/sort.h"

namespace nd {
namespace {

enum class Method : uint8_t { kLinear, kLower, kHigher, kNearest, kMidpoint };

/// A statistic of sorted rows, with NaN for each row that holds one. It ends in an axis of size 1,
/// or one that stands for q.
NDArray propagate_nan(const NDArray& sorted, const NDArray& statistic) {
  if (!is_float(sorted.dtype())) return statistic;
  const NDArray last = narrow(sorted, sorted.ndim() - 1, sorted.dim(-1) - 1, 1);
  return where(isnan(last), last, statistic);
}

NDArray median(const NDArray& x, const Axes& axes, bool keepdims) {
  const Reduction reduction(x.shape(), axes);
  const int64_t count = reduction.count;
  if (count == 0 || inferring()) return mean(x, axes, keepdims);
  const NDArray sorted = sort(reduction.merged_last(x), -1);
  const NDArray middle = narrow(sorted, sorted.ndim() - 1, (count - 1) / 2, 2 - count % 2);
  const NDArray result = propagate_nan(sorted, mean(middle, Dims{-1}, true));
  return reduction.finish(reshape(result, reduction.shape), keepdims);
}

/// In float64, from the nearer end, so that it is monotonic and exact at both.
NDArray interpolate(const NDArray& low, const NDArray& high, const NDArray& share) {
  const NDArray gap = high - low;
  const NDArray near = where(less(share, number(0.5)), low + gap * share, high - gap * (1 - share));
  // Where the gap overflows or an end is infinite, weights still work, unless one is 0.
  const NDArray weight = where(equal(share, number(0)), number(0.5), share);
  return where(isfinite(gap), near, low * (1 - weight) + high * weight);
}

/// The quantiles of sorted rows at fractional places: a vector for all rows, or one for each.
NDArray at_places(const NDArray& sorted, const NDArray& places, Method method) {
  const auto pick = [&](const NDArray& whole) {
    return (whole.ndim() == 1 ? take : take_along_axis)(sorted, astype(whole, DType::kInt64), -1);
  };
  if (method == Method::kLower) return pick(floor(places));
  if (method == Method::kHigher) return pick(ceil(places));
  if (method == Method::kNearest) return pick(rint(places));
  const NDArray below = floor(places);
  const NDArray above = ceil(places);
  return interpolate(astype(pick(below), DType::kFloat64), astype(pick(above), DType::kFloat64),
                     method == Method::kLinear ? places - below : (above - below) * 0.5);
}

NDArray quantile_out_of(double whole, const NDArray& x, const NDArray& q, const Axes& axes,
                        Method method, bool keepdims, bool skips_nan) {
  const bool interpolates = method == Method::kLinear || method == Method::kMidpoint;
  const DType dtype = interpolates ? statistic_dtype(x.dtype()) : x.dtype();
  if (!x.has_rank() || !q.has_rank()) return NDArray::without_rank(dtype);
  if (q.ndim() > 1) {
    fail(ErrorCode::kShape, "expected a scalar or vector for q, got shape ", q.shape());
  }
  for (double value : q.has_data() ? to_doubles(q) : std::vector<double>()) {
    if (!(value >= 0 && value <= whole)) {
      fail(ErrorCode::kArgument, "expected q from 0 to ", whole, ", got ", value);
    }
  }
  const Reduction reduction(x.shape(), axes);
  skips_nan = skips_nan && is_float(dtype);
  if (!skips_nan) reduction.require_elements(x.shape(), "quantiles");
  Shape shape = q.shape();
  for (int64_t axis : Dims::iota(x.ndim())) {
    if (keepdims || reduction.kept.contains(axis)) shape.push_back(reduction.shape[axis]);
  }
  if (inferring()) return NDArray::without_data(dtype, shape);
  if (reduction.count == 0) return filled(shape, NAN, dtype);

  const NDArray sorted = sort(reduction.merged_last(x), -1);
  NDArray last = number(static_cast<double>(reduction.count - 1));
  // NaN is sorted last, and a row of nothing else gives its first.
  if (skips_nan) {
    last = maximum(last - sum_in(DType::kFloat64, isnan(sorted), Dims{-1}, true), number(0));
  }
  const NDArray places = astype(reshape(q, {-1}), DType::kFloat64) / whole * last;
  NDArray result = astype(at_places(sorted, places, method), dtype);
  if (!skips_nan) result = propagate_nan(sorted, result);
  return reshape(permute(result, Dims{-1} + Dims::iota(reduction.kept.size())), shape);
}

template <int kWhole, bool kSkipsNan = false>
NDArray quantile(const NDArray& x, const NDArray& q, const Axes& axes, Method method,
                 bool keepdims) {
  return quantile_out_of(kWhole, x, q, axes, method, keepdims, kSkipsNan);
}

NDArray nanmedian(const NDArray& x, const Axes& axes, bool keepdims) {
  return quantile<1, true>(x, number(0.5), axes, Method::kMidpoint, keepdims);
}

constexpr Op kOps[] = {
    {"median(x: array, axis: ints?, *, keepdims: bool = false) -> y: quotient(x)",
     "The middle element over the axes, or the mean of the middle two. NaN wins.", bind<median>},
    {"quantile(x: array, q: array, axis: ints?, *, "
     "method: 'linear'|'lower'|'higher'|'nearest'|'midpoint' = 'linear', keepdims: bool = false) "
     "-> y: method=lower/higher/nearest? x | quotient(x)",
     "The quantiles over the axes, for q from 0 to 1; a vector q gives the result a first axis. "
     "The methods lower, higher and nearest keep the dtype of x. NaN wins.",
     bind<quantile<1>>, kAnyRank},
    {"percentile(x: array, q: array, axis: ints?, *, "
     "method: 'linear'|'lower'|'higher'|'nearest'|'midpoint' = 'linear', keepdims: bool = false) "
     "-> y: method=lower/higher/nearest? x | quotient(x)",
     "As quantile, for q from 0 to 100.", bind<quantile<100>>, kAnyRank},
    {"nanmedian(x: array, axis: ints?, *, keepdims: bool = false) -> y: quotient(x)",
     "As median, of the elements that are not NaN.", bind<nanmedian>},
    {"nanquantile(x: array, q: array, axis: ints?, *, "
     "method: 'linear'|'lower'|'higher'|'nearest'|'midpoint' = 'linear', keepdims: bool = false) "
     "-> y: method=lower/higher/nearest? x | quotient(x)",
     "As quantile, of the elements that are not NaN.", bind<quantile<1, true>>, kAnyRank},
    {"nanpercentile(x: array, q: array, axis: ints?, *, "
     "method: 'linear'|'lower'|'higher'|'nearest'|'midpoint' = 'linear', keepdims: bool = false) "
     "-> y: method=lower/higher/nearest? x | quotient(x)",
     "As percentile, of the elements that are not NaN.", bind<quantile<100, true>>, kAnyRank},
};

}  // namespace

std::span<const Op> quantile_ops() { return kOps; }

}  // namespace nd
