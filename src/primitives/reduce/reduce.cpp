#include "primitives/reduce/reduce.h"

#include <cstdlib>

#include "array/apply.h"
#include "array/elements.h"
#include "kernels/sort/search.h"
#include "primitives/batch.h"
#include "primitives/complex.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/elementwise/logic.h"
#include "primitives/elementwise/selection.h"
#include "primitives/reduce/fold.h"
#include "primitives/reduce/scan.h"
#include "primitives/shape/join.h"
#include "primitives/shape/views.h"

namespace nd {
namespace {

using kernels::Fold;

constexpr Traits kFoldTraits[] = {{"sum"}, {"min"}, {"max"}};

/// Keeps the reduced axes. Of no elements it gives 0, or for a minimum 1: that suits sum, any and
/// all.
struct Reduce {
  const Traits& traits;
  Fold fold;
  DType dtype;
  Reduction reduction;

  Type infer(ArraySpan) const { return {dtype, reduction.shape}; }
  void eval(ArraySpan inputs, const NDArray& out) const {
    if (inputs[0].size() == 0) return write_elements(scalar(fold == Fold::kMin, dtype), out);
    fold_into(fold, inputs[0], reduction, out);
  }
  NDArray vjp(const Backward& b) const {
    if (fold == Fold::kSum) return broadcast_to(b.grad(), b.input().shape());
    const NDArray chosen = logical_or(equal(b.input(), b.output()), isnan(b.input()));
    return only_where(
        chosen, b.grad() / sum_in(widen_half(b.grad().dtype()), chosen, reduction.reduced, true));
  }
  NDArray batch(const Batch& batch) const {
    const NDArray& x = batch.input();
    return apply(Reduce{traits, fold, dtype, {x.shape(), after_examples(reduction.reduced)}}, {x});
  }
  Form form(ArraySpan) const {
    return {.kind = Form::Kind::kReduce, .fold = fold, .axes = reduction.reduced};
  }
  Dims attributes() const { return reduction.reduced; }
};

NDArray fold_axes(Fold fold, DType dtype, const NDArray& x, const Axes& axes, bool keepdims) {
  if (is_complex(dtype)) {
    const Reduction reduction(x.shape(), axes);
    return view_as_complex(fold_axes(fold, real_for(dtype), view_as_real(astype(x, dtype)),
                                     reduction.reduced, keepdims));
  }
  if (is_complex(x.dtype())) return fold_axes(fold, dtype, astype(x, dtype), axes, keepdims);
  const Reduce primitive{kFoldTraits[static_cast<size_t>(fold)], fold, dtype, {x.shape(), axes}};
  return primitive.reduction.finish(apply(primitive, {&x, 1}), keepdims);
}

NDArray extreme(Fold fold, const NDArray& x, const Axes& axes, bool keepdims) {
  Reduction(x.shape(), axes)
      .require_elements(x.shape(), fold == Fold::kMin ? "minimum" : "maximum");
  return fold_axes(fold, x.dtype(), x, axes, keepdims);
}

/// The reduced axes are one, or the last few.
struct IndexOfExtreme {
  static constexpr Traits traits{.name = "argmin or argmax", .is_flat = true};
  bool is_highest;
  Reduction reduction;

  Type infer(ArraySpan) const { return {DType::kInt32, reduction.shape}; }
  void eval(ArraySpan inputs, const NDArray& out) const {
    NDArray source = inputs[0];
    kernels::AxisLayout layout{static_cast<size_t>(out.size()),
                               static_cast<size_t>(reduction.count), 1};
    if (reduction.reduced.size() == 1) {
      // Rows are compared with each other only where they fill a few vectors.
      constexpr size_t kWideRow = 8;
      const int64_t along = reduction.reduced[0];
      const kernels::AxisLayout around = layout_around(source.shape(), along);
      if (around.inner >= kWideRow && std::abs(source.strides()[along]) != 1) {
        layout = around;
      } else {
        source = permute(source, reduction.kept + reduction.reduced);
      }
    }
    kernels::index_of_first(source.strided(), layout, {.descending = is_highest, .nan_first = true},
                            out.data<int32_t>());
  }
  NDArray batch(const Batch& batch) const {
    const NDArray& x = batch.input();
    return apply(IndexOfExtreme{is_highest, {x.shape(), after_examples(reduction.reduced)}}, {x});
  }
  Dims attributes() const { return integers_of(is_highest) + reduction.reduced; }
};

NDArray index_of_extreme(bool highest, const NDArray& x, std::optional<int64_t> axis,
                         bool keepdims) {
  const Reduction reduction(x.shape(), axis ? Axes(Dims{*axis}) : Axes());
  reduction.require_elements(x.shape(), highest ? "maximum" : "minimum");
  require_int32_count(reduction.count);
  return reduction.finish(apply(IndexOfExtreme{highest, reduction}, {x}), keepdims);
}

/// Along the last axis, which is not empty.
NDArray product_by_halves(const NDArray& x) {
  const int64_t half = x.dim(-1) / 2;
  if (half == 0) return x;
  const Arrays parts = split_into(x, x.ndim() - 1, {half, half, x.dim(-1) % 2});
  const NDArray product = product_by_halves(parts[0] * parts[1]);
  return x.dim(-1) % 2 == 0 ? product : product * parts[2];
}

}  // namespace

NDArray sum(const NDArray& x, const Axes& axes, bool keepdims) {
  return sum_in(accumulator_for(x.dtype()), x, axes, keepdims);
}

NDArray sum_in(DType dtype, const NDArray& x, const Axes& axes, bool keepdims) {
  return fold_axes(Fold::kSum, dtype, x, axes, keepdims);
}

// The last running product. Taken in any other order, [1e200, 1e-200, 1e200, ...] could overflow.
NDArray prod(const NDArray& x, const Axes& axes, bool keepdims) {
  const Reduction reduction(x.shape(), axes);
  const DType dtype = accumulator_for(x.dtype());
  if (reduction.count == 0 || inferring()) {
    return reduction.finish(filled(reduction.shape, 1.0, dtype), keepdims);
  }
  if (is_complex(dtype)) {
    return reduction.finish(reshape(product_by_halves(reduction.merged_last(x)), reduction.shape),
                            keepdims);
  }
  const bool one_axis = reduction.reduced.size() == 1;
  const size_t axis = one_axis ? reduction.reduced[0] : reduction.kept.size();
  const NDArray running = cumprod(one_axis ? x : reduction.merged_last(x), axis);
  const NDArray last = copy(narrow(running, axis, reduction.count - 1, 1));
  return reduction.finish(reshape(last, reduction.shape), keepdims);
}

NDArray min(const NDArray& x, const Axes& axes, bool keepdims) {
  return extreme(Fold::kMin, x, axes, keepdims);
}

NDArray max(const NDArray& x, const Axes& axes, bool keepdims) {
  return extreme(Fold::kMax, x, axes, keepdims);
}

NDArray any(const NDArray& x, const Axes& axes, bool keepdims) {
  return fold_axes(Fold::kMax, DType::kBool, x, axes, keepdims);
}

NDArray all(const NDArray& x, const Axes& axes, bool keepdims) {
  return fold_axes(Fold::kMin, DType::kBool, x, axes, keepdims);
}

NDArray argmin(const NDArray& x, std::optional<int64_t> axis, bool keepdims) {
  return index_of_extreme(false, x, axis, keepdims);
}

NDArray argmax(const NDArray& x, std::optional<int64_t> axis, bool keepdims) {
  return index_of_extreme(true, x, axis, keepdims);
}

}  // namespace nd
