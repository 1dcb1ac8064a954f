#include "primitives/reduce/statistics.h"

#include <cmath>

#include "array/elements.h"
#include "core/error.h"
#include "ops/checks.h"
#include "ops/families.h"
#include "ops/overflow.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/elementwise/exponential.h"
#include "primitives/elementwise/logic.h"
#include "primitives/elementwise/selection.h"
#include "primitives/reduce/reduce.h"
#include "primitives/reduce/scan.h"
#include "primitives/shape/views.h"

namespace nd {
namespace {

/// `correction` is the array API standard's name for ddof.
template <auto kSpread>
NDArray spread_op(const NDArray& x, const Axes& axes, double ddof, bool keepdims,
                  std::optional<double> correction) {
  if (correction && ddof != 0) fail(ErrorCode::kArgument, "give ddof or correction, not both");
  return kSpread(x, axes, correction.value_or(ddof), keepdims);
}

NDArray nan_as(double neutral, const NDArray& x) {
  return is_inexact(x.dtype()) ? where(isnan(x), number(neutral), x) : x;
}

NDArray nansum(const NDArray& x, const Axes& axes, bool keepdims) {
  return sum_in(total_for(x.dtype()), nan_as(0, x), axes, keepdims);
}

NDArray nanprod(const NDArray& x, const Axes& axes, bool keepdims) {
  return prod(nan_as(1, x), axes, keepdims);
}

NDArray nancumsum(const NDArray& x, std::optional<int64_t> axis) {
  return astype(cumsum(nan_as(0, axis ? x : ravel(x)), axis.value_or(0)), total_for(x.dtype()));
}

NDArray nancumprod(const NDArray& x, std::optional<int64_t> axis) {
  return cumprod(nan_as(1, axis ? x : ravel(x)), axis.value_or(0));
}

NDArray nanmean(const NDArray& x, const Axes& axes, bool keepdims) {
  if (!is_inexact(x.dtype())) return mean(x, axes, keepdims);
  const DType wide = widen_half(x.dtype());
  const NDArray present = logical_not(isnan(x));
  const NDArray total = sum_in(wide, only_where(present, x), axes, keepdims);
  return astype(total / sum_in(wide, present, axes, keepdims), x.dtype());
}

NDArray spread_without_nan(bool is_root, const NDArray& x, const Axes& axes, double ddof,
                           bool keepdims) {
  const DType dtype = statistic_dtype(x.dtype());
  const NDArray wide = astype(x, widen_half(dtype));
  const NDArray present = logical_not(isnan(x));
  const NDArray distances = only_where(present, wide - nanmean(wide, axes, true));
  const NDArray freedom = sum_in(wide.dtype(), present, axes, keepdims) - ddof;
  NDArray spread = sum(square(distances), axes, keepdims) /
                   where(greater(freedom, number(0)), freedom, number(NAN));
  // As in std, equal elements get the gradient 0.
  if (is_root) spread = only_where(spread, sqrt(where(spread, spread, number(1))));
  return astype(spread, dtype);
}

NDArray nanvar(const NDArray& x, const Axes& axes, double ddof, bool keepdims) {
  return spread_without_nan(false, x, axes, ddof, keepdims);
}

NDArray nanstd(const NDArray& x, const Axes& axes, double ddof, bool keepdims) {
  return spread_without_nan(true, x, axes, ddof, keepdims);
}

NDArray extreme_without_nan(decltype(&min) extreme, double neutral, const NDArray& x,
                            const Axes& axes, bool keepdims) {
  if (!is_float(x.dtype())) return extreme(x, axes, keepdims);
  const NDArray missing = isnan(x);
  const NDArray best = extreme(where(missing, number(neutral), x), axes, keepdims);
  return where(all(missing, axes, keepdims), number(NAN), best);
}

NDArray nanmin(const NDArray& x, const Axes& axes, bool keepdims) {
  return extreme_without_nan(min, INFINITY, x, axes, keepdims);
}

NDArray nanmax(const NDArray& x, const Axes& axes, bool keepdims) {
  return extreme_without_nan(max, -INFINITY, x, axes, keepdims);
}

NDArray place_of(decltype(&nanmin) extreme, const NDArray& x, std::optional<int64_t> axis,
                 bool keepdims) {
  const NDArray best = extreme(x.alias(), axis ? Axes(Dims{*axis}) : Axes(), true);
  require_all(equal(best, best), "an element that is not NaN in each slice");
  return argmax(equal(x, best), axis, keepdims);
}

NDArray nanargmin(const NDArray& x, std::optional<int64_t> axis, bool keepdims) {
  return place_of(nanmin, x, axis, keepdims);
}

NDArray nanargmax(const NDArray& x, std::optional<int64_t> axis, bool keepdims) {
  return place_of(nanmax, x, axis, keepdims);
}

constexpr Op kOps[] = {
    {"mean(x: array, axis: ints?, *, keepdims: bool = false) -> y: quotient(x)",
     "The mean over the axes, or over all.", bind<mean>, kMethod | kComplex, "reduce_mean"},
    {"variance(x: array, axis: ints?, *, ddof: float = 0, keepdims: bool = false, "
     "correction: float?) -> y: magnitude(x)",
     "The sum of squared distances from the mean, divided by their count less ddof, or correction.",
     bind<spread_op<variance>>, kMethod | kComplex, "var reduce_variance"},
    {"std(x: array, axis: ints?, *, ddof: float = 0, keepdims: bool = false, "
     "correction: float?) -> y: magnitude(x)",
     "The square root of the variance.", bind<spread_op<standard_deviation>>, kMethod | kComplex,
     "reduce_stdev"},
    {"logsumexp(x: array, axis: ints?, *, keepdims: bool = false) -> y: quotient(x)",
     "log(sum(exp(x))) over the axes, without overflow.", bind<logsumexp>, 0, "reduce_logsumexp"},
    {"nansum(x: array, axis: ints?, *, keepdims: bool = false, overflow) -> y: total(x)",
     "The sum of the elements that are not NaN.", bind_checked<nansum, kSums>, kComplex},
    {"nanmean(x: array, axis: ints?, *, keepdims: bool = false) -> y: quotient(x)",
     "The mean of the elements that are not NaN.", bind<nanmean>, kComplex},
    {"nanmin(x: array, axis: ints?, *, keepdims: bool = false) -> y: x",
     "The least element that is not NaN, or NaN if there is none.", bind<nanmin>},
    {"nanmax(x: array, axis: ints?, *, keepdims: bool = false) -> y: x",
     "The greatest element that is not NaN, or NaN if there is none.", bind<nanmax>},
    {"nanprod(x: array, axis: ints?, *, keepdims: bool = false, overflow) -> y: accumulate(x)",
     "The product of the elements that are not NaN.", bind_checked<nanprod, kProducts>, kComplex},
    {"nanvar(x: array, axis: ints?, *, ddof: float = 0, keepdims: bool = false, "
     "correction: float?) -> y: magnitude(x)",
     "The variance of the elements that are not NaN.", bind<spread_op<nanvar>>},
    {"nanstd(x: array, axis: ints?, *, ddof: float = 0, keepdims: bool = false, "
     "correction: float?) -> y: magnitude(x)",
     "The square root of nanvar.", bind<spread_op<nanstd>>},
    {"nanargmin(x: array, axis: int?, *, keepdims: bool = false) -> index: int32",
     "As argmin, of the elements that are not NaN.", bind<nanargmin>},
    {"nanargmax(x: array, axis: int?, *, keepdims: bool = false) -> index: int32",
     "As argmax, of the elements that are not NaN.", bind<nanargmax>},
    {"nancumsum(x: array, axis: int?, *, overflow) -> y: total(x)",
     "Running sums in which NaN counts as 0.", bind_checked<nancumsum, kSums>, kComplex},
    {"nancumprod(x: array, axis: int?, *, overflow) -> y: accumulate(x)",
     "Running products in which NaN counts as 1.", bind_checked<nancumprod, kProducts>, kComplex},
};

}  // namespace

std::span<const Op> statistics_ops() { return kOps; }

}  // namespace nd
