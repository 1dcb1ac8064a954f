#include "primitives/decompositions/norm.h"

#include <cmath>

#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"
#include "kernels/decompositions/vectors.h"
#include "primitives/convert.h"
#include "primitives/decompositions/factor.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/elementwise/exponential.h"
#include "primitives/elementwise/logic.h"
#include "primitives/elementwise/selection.h"
#include "primitives/gradients/kinks.h"
#include "primitives/reduce/reduce.h"
#include "primitives/shape/views.h"

namespace nd {
namespace {

template <class T>
void norms_of_rows(const NDArray& rows, const NDArray& out) {
  const auto length = static_cast<size_t>(rows.dim(-1));
  const T* row = rows.data<T>();
  for (T& norm : std::span(out.data<T>(), out.size())) {
    norm = kernels::euclidean_norm(row, length);
    row += length;
  }
}

/// Along the last axis.
struct EuclideanNorm {
  static constexpr Traits traits{"norm", Coupling::kRows, Batching::kLeading};

  Type infer(ArraySpan inputs) const {
    return {inputs[0].dtype(), inputs[0].shape().first(inputs[0].ndim() - 1)};
  }
  void eval(ArraySpan inputs, const NDArray& out) const {
    (out.dtype() == DType::kFloat32 ? norms_of_rows<float>
                                    : norms_of_rows<double>)(packed(inputs[0]), out);
  }
  NDArray vjp(const Backward& b) const {
    return across_cones(b,
                        divide_or_zero(b.input(), as_columns(b.output())) * as_columns(b.grad()));
  }
};

/// Keeps the reduced axes. Dividing by the magnitude with the greatest power keeps the sum between
/// 1 and the count. Any constant would cancel, so no gradient passes through that one.
NDArray power_norm(const NDArray& magnitudes, double order, const Reduction& reduction) {
  const Dims& axes = reduction.reduced;
  const NDArray extreme = order > 0 || reduction.count == 0
                              ? max_or_zero(magnitudes.alias(), axes, true)
                              : min(magnitudes.alias(), axes, true);
  const NDArray scale = where(logical_and(extreme, isfinite(extreme)), extreme, number(1));
  const NDArray total = sum(pow(magnitudes / scale, number(order)), axes, true);
  if (order < 0) return pow(total, number(1 / order)) * scale;
  return only_where(total, pow(where(total, total, number(1)), number(1 / order)) * scale);
}

}  // namespace

NDArray max_or_zero(const NDArray& x, const Dims& axes, bool keepdims) {
  return Reduction(x.shape(), axes).count == 0 ? sum(x, axes, keepdims) : max(x, axes, keepdims);
}

NDArray vector_norm(const NDArray& x, double order, const Axes& axes, bool keepdims) {
  if (std::isnan(order)) fail(ErrorCode::kArgument, "expected a number for ord, got NaN");
  if (is_complex(x.dtype())) return vector_norm(abs(x), order, axes, keepdims);
  const Reduction reduction(x.shape(), axes);
  if (order == 2) {
    const NDArray norms = apply(EuclideanNorm{}, {reduction.merged_last(x)});
    return keepdims ? expand_dims(norms, reduction.reduced) : norms;
  }
  if (order == 0) return sum_in(x.dtype(), astype(x, DType::kBool), axes, keepdims);
  if (order == 1) return sum(abs(x), axes, keepdims);
  if (order == INFINITY) return max_or_zero(abs(x), reduction.reduced, keepdims);
  if (order == -INFINITY) return min(abs(x), axes, keepdims);
  return reduction.finish(with_cones(power_norm(abs(x), order, reduction), x), keepdims);
}

}  // namespace nd
