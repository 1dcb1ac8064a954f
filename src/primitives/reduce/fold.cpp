#include "primitives/reduce/fold.h"

#include <cstdlib>

#include "array/elements.h"
#include "primitives/shape/views.h"

namespace nd {
namespace {

using kernels::Fold;

// Fewer neighbouring elements than this cost more to start on than to fold.
constexpr int64_t kShortRun = 48;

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

/// How many of the axes, sorted farthest first, are at least as far apart as `other`.
size_t count_beyond(const NDArray& x, const Dims& axes, int64_t other) {
  return std::ranges::count_if(axes,
                               [&](int64_t axis) { return spacing(x, axis) >= spacing(x, other); });
}

size_t count_along(const NDArray& x, const Dims& axes) {
  size_t count = 1;
  for (int64_t axis : axes) count *= x.shape()[axis];
  return count;
}

/// One pass, which reads x with its axes in the order outer, reduced, inner.
void fold_in_order(Fold fold, const NDArray& x, const Dims& outer, const Dims& reduced,
                   const Dims& inner, const NDArray& out) {
  Shape shape;
  Dims strides;
  std::byte* start = x.data();
  const Dims order = outer + reduced + inner;
  for (int64_t axis : order) {
    shape.push_back(x.shape()[axis]);
    strides.push_back(x.strides()[axis]);
    if (strides.back() >= 0 || !reduced.contains(axis)) continue;
    start += strides.back() * (shape.back() - 1) * static_cast<int64_t>(size_of(x.dtype()));
    strides.back() *= -1;
  }

  const DType dtype = kernels::folding_dtype(fold, out.dtype());
  const NDArray target = outer.size() + inner.size() > 1 ? permute(out.alias(), order) : out;
  const bool direct = dtype == out.dtype() && target.is_contiguous();
  const NDArray totals = direct ? out : NDArray::empty(dtype, target.shape());
  kernels::fold_axis(fold, {start, x.dtype(), shape, strides},
                     {count_along(x, outer), count_along(x, reduced), count_along(x, inner)}, dtype,
                     totals.data());
  if (!direct) write_elements(totals, target);
}

}  // namespace

void fold_into(Fold fold, const NDArray& x, const Reduction& reduction, const NDArray& out) {
  if (reduction.count == 1) return write_elements(x, out);
  const Dims reduced = farthest_first(x, reduction.reduced);
  const Dims kept = farthest_first(x, reduction.kept);
  const Dims outer = kept.first(count_beyond(x, kept, reduced.back()));
  const Dims inner = kept.from(outer.size());
  if (outer.empty()) return fold_in_order(fold, x, outer, reduced, inner, out);

  const Dims far = reduced.first(count_beyond(x, reduced, outer.back()));
  const Dims near = reduced.from(far.size());
  const bool short_runs = count_along(x, near + inner) < kShortRun;
  if (short_runs && count_along(x, far) > 1 && count_along(x, near) > 1) {
    // Kept axes lie between the reduced ones. The far ones alone fold as long rows.
    const Reduction first(x.shape(), far);
    const NDArray partial = NDArray::empty(kernels::folding_dtype(fold, out.dtype()), first.shape);
    fold_into(fold, x, first, partial);
    return fold_into(fold, partial, Reduction(first.shape, near), out);
  }
  if (short_runs && count_along(x, inner) > 1 && count_along(x, outer) >= kShortRun) {
    return fold_in_order(fold, x, inner, reduced, outer, out);
  }
  fold_in_order(fold, x, outer, reduced, inner, out);
}

}  // namespace nd
