#include "primitives/reduce/statistics.h"

#include <cmath>

#include "array/elements.h"
#include "ops/families.h"
#include "ops/overflow.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/elementwise/logic.h"
#include "primitives/elementwise/selection.h"
#include "primitives/reduce/reduce.h"

namespace nd {
namespace {

NDArray nansum(const NDArray& x, const Axes& axes, bool keepdims) {
  const NDArray terms = is_inexact(x.dtype()) ? except_where(isnan(x), x) : x;
  return sum_in(total_for(x.dtype()), terms, axes, keepdims);
}

NDArray nanmean(const NDArray& x, const Axes& axes, bool keepdims) {
  if (!is_inexact(x.dtype())) return mean(x, axes, keepdims);
  const DType wide = widen_half(x.dtype());
  const NDArray present = logical_not(isnan(x));
  const NDArray total = sum_in(wide, only_where(present, x), axes, keepdims);
  return astype(total / sum_in(wide, present, axes, keepdims), x.dtype());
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

constexpr Op kOps[] = {
    {"mean(x: array, axis: ints?, *, keepdims: bool = false) -> y: quotient(x)",
     "The mean over the axes, or over all.", bind<mean>, kMethod | kComplex, "reduce_mean"},
    {"variance(x: array, axis: ints?, *, ddof: float = 0, keepdims: bool = false) "
     "-> y: magnitude(x)",
     "The sum of squared distances from the mean, divided by their count less ddof.",
     bind<variance>, kMethod | kComplex, "var reduce_variance"},
    {"std(x: array, axis: ints?, *, ddof: float = 0, keepdims: bool = false) -> y: magnitude(x)",
     "The square root of the variance.", bind<standard_deviation>, kMethod | kComplex,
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
};

}  // namespace

std::span<const Op> statistics_ops() { return kOps; }

}  // namespace nd
