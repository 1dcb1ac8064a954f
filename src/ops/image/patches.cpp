#include "ops/image/patches.h"

#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"
#include "primitives/batch.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/index/gather.h"
#include "primitives/index/sequence.h"
#include "primitives/shape/views.h"

namespace nd {
namespace {

/// 0, step, 2·step and so on, along one of `ndim` axes.
NDArray steps_along(size_t axis, size_t ndim, int64_t count, int64_t step) {
  Shape shape = Shape::filled(ndim, 1);
  shape[axis] = count;
  return reshape(iota(count, DType::kInt64) * integer_number(step), shape);
}

struct Frames {
  static constexpr Traits traits{"frames"};
  size_t axis;
  int64_t count;
  int64_t length;
  int64_t step;

  Layout view(ArraySpan inputs) const {
    const NDArray& x = inputs[0];
    Layout layout{x.shape().first(axis) + Shape{count, length} + x.shape().from(axis + 1),
                  x.strides()};
    layout.strides.insert(axis, inferring() ? 0 : layout.strides[axis] * step);
    return layout;
  }
  NDArray vjp(const Backward& b) const {
    const Shape& shape = b.input().shape();
    const NDArray positions = steps_along(0, 2, count, step) + iota(length, DType::kInt64);
    return scatter_add(shape, select_slices(shape, positions, static_cast<int64_t>(axis)),
                       b.grad());
  }
  NDArray batch(const Batch& batch) const {
    return apply(Frames{axis + 1, count, length, step}, {batch.input()});
  }
  Dims attributes() const { return integers_of(axis, step); }
};

}  // namespace

NDArray tap_coordinates(const Sliding& sliding, size_t axis) {
  const size_t rank = sliding.size.size();
  return steps_along(axis, 2 * rank, sliding.output[axis], sliding.stride[axis]) +
         steps_along(rank + axis, 2 * rank, sliding.size[axis], sliding.dilation[axis]);
}

Dims padded_sizes(const Sliding& sliding) {
  Dims sizes = sliding.input;
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    sizes[axis] = add_sizes(sizes[axis], add_sizes(sliding.before[axis], sliding.after[axis]));
  }
  return sizes;
}

Selection select_patches(const Sliding& sliding, size_t first) {
  const Dims sizes = padded_sizes(sliding);
  NDArray positions = tap_coordinates(sliding, 0);
  for (size_t axis = 1; axis < sizes.size(); ++axis) {
    positions = positions * integer_number(sizes[axis]) + tap_coordinates(sliding, axis);
  }
  return {select_slices({element_count(sizes)}, positions, 0).positions, first,
          first + sizes.size()};
}

NDArray frames_of(const NDArray& x, size_t axis, int64_t length, int64_t step) {
  const int64_t size = x.shape()[axis];
  const bool is_known = size != kUnknown && length != kUnknown;
  if (step < 1 || (is_known && (length < 1 || length > size))) {
    fail(ErrorCode::kArgument, "expected frames of 1 to ", size,
         " samples and a step of 1 or more, got ", length, " and ", step);
  }
  const int64_t count = is_known ? (size - length) / step + 1 : kUnknown;
  return apply(Frames{axis, count, length, std::min(step, size)}, {x});
}

}  // namespace nd
