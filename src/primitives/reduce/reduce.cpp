#include "primitives/reduce/reduce.h"

#include <cstdlib>

#include "array/apply.h"
#include "array/elements.h"
#include "kernels/sort/search.h"
#include "primitives/convert.h"
#include "primitives/deferred/steps.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/elementwise/logic.h"
#include "primitives/elementwise/selection.h"
#include "primitives/reduce/fold.h"
#include "primitives/reduce/scan.h"
#include "primitives/shape/views.h"

namespace nd {
namespace {

using kernels::Fold;

NDArray extreme_gradient(const Backward& b) {
  const NDArray chosen = logical_or(equal(b.input(), b.output()), isnan(b.input()));
  return only_where(chosen,
                    b.grad() / sum_in(widen_half(b.grad().dtype()), chosen, b.saved(), true));
}

constexpr Primitive kSum{
    "sum", [](const Backward& b) { return broadcast_to(b.grad(), b.input().shape()); }};
constexpr Primitive kExtreme{"min or max", extreme_gradient};
constexpr Primitive kNoSlope{"reduction", zero_gradient};

/// Of no elements it gives 0, or for a minimum 1: that suits sum, any and all.
NDArray fold_axes(const Primitive& primitive, Fold fold, DType dtype, const NDArray& x,
                  const Axes& axes, bool keepdims) {
  const Reduction reduction(x.shape(), axes);
  if (&primitive == &kExtreme) {
    reduction.require_elements(x.shape(), fold == Fold::kMin ? "minimum" : "maximum");
  }
  if (deferring()) {
    const NDArray result = defer_fold(fold, seen_through(x), dtype, reduction.shape);
    if (result) return reduction.finish(result, keepdims);
  }
  const auto compute = [&](const NDArray& out) {
    if (x.size() == 0) return write_elements(scalar(fold == Fold::kMin, dtype), out);
    fold_into(fold, seen_through(x), reduction, out);
  };
  return reduction.finish(apply(primitive, {x}, dtype, reduction.shape, compute, reduction.reduced),
                          keepdims);
}

NDArray index_of_extreme(bool highest, const NDArray& x, std::optional<int64_t> axis,
                         bool keepdims) {
  const Reduction reduction(x.shape(), axis ? Axes(Dims{*axis}) : Axes());
  reduction.require_elements(x.shape(), highest ? "maximum" : "minimum");
  require_int32_count(reduction.count);
  const auto compute = [&](const NDArray& out) {
    NDArray source = x;
    kernels::AxisLayout layout{static_cast<size_t>(out.size()),
                               static_cast<size_t>(reduction.count), 1};
    if (axis) {
      // Rows are compared with each other only where they fill a few vectors.
      constexpr size_t kWideRow = 8;
      const int64_t along = reduction.reduced[0];
      const kernels::AxisLayout around = layout_around(x.shape(), along);
      if (around.inner >= kWideRow && std::abs(x.strides()[along]) != 1) {
        layout = around;
      } else {
        source = permute(x.alias(), reduction.kept + reduction.reduced);
      }
    }
    kernels::index_of_first(source.strided(), layout, {.descending = highest, .nan_first = true},
                            out.data<int32_t>());
  };
  return reduction.finish(apply(kNoSlope, {x}, DType::kInt32, reduction.shape, compute), keepdims);
}

}  // namespace

NDArray sum(const NDArray& x, const Axes& axes, bool keepdims) {
  return sum_in(accumulator_for(x.dtype()), x, axes, keepdims);
}

NDArray sum_in(DType dtype, const NDArray& x, const Axes& axes, bool keepdims) {
  return fold_axes(kSum, Fold::kSum, dtype, x, axes, keepdims);
}

// The last running product. Taken in any other order, [1e200, 1e-200, 1e200, ...] could overflow.
NDArray prod(const NDArray& x, const Axes& axes, bool keepdims) {
  const Reduction reduction(x.shape(), axes);
  const DType dtype = accumulator_for(x.dtype());
  if (reduction.count == 0 || inferring()) {
    return reduction.finish(filled(reduction.shape, 1.0, dtype), keepdims);
  }
  const bool one_axis = reduction.reduced.size() == 1;
  const size_t axis = one_axis ? reduction.reduced[0] : reduction.kept.size();
  const NDArray running = cumprod(one_axis ? x : reduction.merged_last(x), axis);
  const NDArray last = copy(narrow(running, axis, reduction.count - 1, 1));
  return reduction.finish(reshape(last, reduction.shape), keepdims);
}

NDArray min(const NDArray& x, const Axes& axes, bool keepdims) {
  return fold_axes(kExtreme, Fold::kMin, x.dtype(), x, axes, keepdims);
}

NDArray max(const NDArray& x, const Axes& axes, bool keepdims) {
  return fold_axes(kExtreme, Fold::kMax, x.dtype(), x, axes, keepdims);
}

NDArray any(const NDArray& x, const Axes& axes, bool keepdims) {
  return fold_axes(kNoSlope, Fold::kMax, DType::kBool, x, axes, keepdims);
}

NDArray all(const NDArray& x, const Axes& axes, bool keepdims) {
  return fold_axes(kNoSlope, Fold::kMin, DType::kBool, x, axes, keepdims);
}

NDArray argmin(const NDArray& x, std::optional<int64_t> axis, bool keepdims) {
  return index_of_extreme(false, x, axis, keepdims);
}

NDArray argmax(const NDArray& x, std::optional<int64_t> axis, bool keepdims) {
  return index_of_extreme(true, x, axis, keepdims);
}

}  // namespace nd
