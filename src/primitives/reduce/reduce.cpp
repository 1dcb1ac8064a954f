#include "primitives/reduce/reduce.h"

#include <cstdlib>

#include "array/apply.h"
#include "array/elements.h"
#include "kernels/reduce/fold.h"
#include "kernels/sort/search.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/elementwise/logic.h"
#include "primitives/elementwise/selection.h"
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

/// How far apart in memory an axis's elements are. An axis that goes nowhere counts as farthest.
int64_t spacing(const NDArray& x, int64_t axis) {
  const int64_t stride = x.shape()[axis] == 1 ? 0 : x.strides()[axis];
  return stride == 0 ? std::numeric_limits<int64_t>::max() : std::abs(stride);
}

Dims farthest_first(const NDArray& x, const Dims& axes) {
  Dims sorted;
  for (int64_t axis : axes) {
    size_t place = sorted.size();
    while (place > 0 && spacing(x, sorted[place - 1]) < spacing(x, axis)) --place;
    sorted.insert(place, axis);
  }
  return sorted;
}

/// Folds a non-empty x in the order in which it lies in memory, as far as one pass can.
void fold_into(Fold fold, const NDArray& x, const Reduction& reduction, const NDArray& out) {
  if (reduction.count == 1) return write_elements(x, out);
  const Dims reduced = farthest_first(x, reduction.reduced);
  const Dims kept = farthest_first(x, reduction.kept);
  size_t outer = kept.size();
  int64_t inner = 1;
  while (outer > 0 && spacing(x, kept[outer - 1]) < spacing(x, reduced.back())) {
    inner *= x.shape()[kept[--outer]];
  }

  Shape shape;
  Dims strides;
  std::byte* start = x.data();
  const Dims order = kept.first(outer) + reduced + kept.from(outer);
  for (int64_t axis : order) {
    shape.push_back(x.shape()[axis]);
    strides.push_back(x.strides()[axis]);
    if (strides.back() >= 0 || !reduced.contains(axis)) continue;
    start += strides.back() * (shape.back() - 1) * static_cast<int64_t>(size_of(x.dtype()));
    strides.back() *= -1;
  }

  const DType dtype = kernels::folding_dtype(fold, out.dtype());
  const NDArray target = kept.size() > 1 ? permute(out.alias(), order) : out;
  const bool direct = dtype == out.dtype() && target.is_contiguous();
  const NDArray totals = direct ? out : NDArray::empty(dtype, target.shape());
  const kernels::AxisLayout layout{static_cast<size_t>(out.size() / inner),
                                   static_cast<size_t>(reduction.count),
                                   static_cast<size_t>(inner)};
  kernels::fold_axis(fold, {start, x.dtype(), shape, strides}, layout, dtype, totals.data());
  if (!direct) write_elements(totals, target);
}

/// Of no elements it gives 0, or for a minimum 1: that suits sum, any and all.
NDArray fold_axes(const Primitive& primitive, Fold fold, DType dtype, const NDArray& x,
                  const Axes& axes, bool keepdims) {
  const Reduction reduction(x.shape(), axes);
  if (&primitive == &kExtreme) {
    reduction.require_elements(x.shape(), fold == Fold::kMin ? "minimum" : "maximum");
  }
  const auto compute = [&](const NDArray& out) {
    if (x.size() == 0) return write_elements(scalar(fold == Fold::kMin, dtype), out);
    fold_into(fold, x, reduction, out);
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
      if (around.inner >= kWideRow && spacing(x, along) > 1) {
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
  const NDArray last = copy(part_of_axis(running, axis, reduction.count - 1, 1));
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
