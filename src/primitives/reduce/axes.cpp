#include "primitives/reduce/axes.h"

#include "core/error.h"
#include "primitives/shape/views.h"

namespace nd {

Reduction::Reduction(const Shape& input, const Axes& axes) : shape(input) {
  const Dims chosen = axes ? normalize_axes(*axes, input.size()) : Dims();
  Shape sizes;
  for (int64_t axis : Dims::iota(input.size())) {
    if (axes && !chosen.contains(axis)) {
      kept.push_back(axis);
    } else {
      reduced.push_back(axis);
      sizes.push_back(std::exchange(shape[axis], 1));
    }
  }
  count = element_count(sizes);
}

NDArray Reduction::finish(const NDArray& result, bool keepdims) const {
  return keepdims ? result : squeeze(result, reduced);
}

NDArray Reduction::merged_last(const NDArray& x) const {
  const NDArray ordered = permute(x, kept + reduced);
  return reshape(ordered, ordered.shape().first(kept.size()) + Shape{count});
}

void Reduction::require_elements(const Shape& input, const char* wanted) const {
  if (count != 0) return;
  fail(ErrorCode::kShape, "expected at least one element to find the ", wanted, " of, got axes ",
       reduced, " of shape ", input);
}

kernels::AxisLayout layout_around(const Shape& shape, size_t axis) {
  return {static_cast<size_t>(element_count(shape.first(axis))), static_cast<size_t>(shape[axis]),
          static_cast<size_t>(element_count(shape.from(axis + 1)))};
}

Neighbours::Neighbours(const NDArray& x, size_t axis) {
  const int64_t size = x.shape()[axis];
  const int64_t pairs = size > 0 ? size - 1 : size;
  later = narrow(x, axis, 1, pairs);
  earlier = narrow(x, axis, 0, pairs);
}

void require_int32_count(int64_t count) {
  constexpr int64_t kMax = std::numeric_limits<int32_t>::max();
  if (count <= kMax) return;
  fail(ErrorCode::kLimit, "expected at most ", kMax, " elements, which int32 can count, got ",
       count);
}

}  // namespace nd
