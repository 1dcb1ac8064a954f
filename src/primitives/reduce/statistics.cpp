#include "primitives/reduce/statistics.h"

#include "array/apply.h"
#include "array/elements.h"
#include "primitives/complex.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/elementwise/exponential.h"
#include "primitives/elementwise/selection.h"
#include "primitives/gradients/kinks.h"
#include "primitives/reduce/reduce.h"

namespace nd {
namespace {

DType working_dtype(const NDArray& x) { return widen_half(statistic_dtype(x.dtype())); }

/// The sum divided by the count less `ddof`, in the working dtype.
NDArray wide_mean(const NDArray& x, const Axes& axes, bool keepdims, double ddof = 0) {
  const auto count = static_cast<double>(Reduction(x.shape(), axes).count);
  return sum_in(working_dtype(x), x, axes, keepdims) / std::max(count - ddof, 0.0);
}

NDArray wide_variance(const NDArray& x, const Axes& axes, double ddof, bool keepdims) {
  return wide_mean(squared_magnitude(x - wide_mean(x, axes, true)), axes, keepdims, ddof);
}

}  // namespace

NDArray mean(const NDArray& x, const Axes& axes, bool keepdims) {
  return astype(wide_mean(x, axes, keepdims), statistic_dtype(x.dtype()));
}

NDArray variance(const NDArray& x, const Axes& axes, double ddof, bool keepdims) {
  return astype(wide_variance(x, axes, ddof, keepdims), real_for(statistic_dtype(x.dtype())));
}

NDArray standard_deviation(const NDArray& x, const Axes& axes, double ddof, bool keepdims) {
  const NDArray spread = wide_variance(x, axes, ddof, true);
  // The root's slope at 0 is infinite. Equal elements get the gradient 0, as a norm's zeros do.
  const NDArray root =
      Tape::any_follows(spread)
          ? with_cones(only_where(spread, sqrt(where(spread, spread, number(1)))), x)
          : sqrt(spread);
  return Reduction(x.shape(), axes)
      .finish(astype(root, real_for(statistic_dtype(x.dtype()))), keepdims);
}

NDArray logsumexp(const NDArray& x, const Axes& axes, bool keepdims) {
  const Reduction reduction(x.shape(), axes);
  const NDArray wide = astype(x, working_dtype(x));
  // The result does not vary with the shift, so the tape need not follow it.
  const NDArray peak = reduction.count == 0 ? filled(reduction.shape, 0.0, wide.dtype())
                                            : max(wide.alias(), axes, true);
  const NDArray shift = only_where(isfinite(peak), peak);
  const NDArray total = log(sum(exp(wide - shift), axes, true)) + shift;
  return reduction.finish(astype(total, statistic_dtype(x.dtype())), keepdims);
}

}  // namespace nd
