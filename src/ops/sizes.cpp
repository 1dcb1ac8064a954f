#include "ops/sizes.h"

#include <algorithm>

#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"
#include "ops/checks.h"

namespace nd {

int64_t known_size(int64_t size) { return size == kUnknown ? throw ShapeNotKnown{} : size; }

NDArray first_type(const NDArray& x) {
  return x.has_rank() ? NDArray::without_data(x.dtype(), x.shape())
                      : NDArray::without_rank(x.dtype());
}

NDArray unknown_rank() { throw ShapeNotKnown{}; }

Shape with_unknowns(Shape shape) {
  std::ranges::replace(shape, -1, kUnknown);
  for (int64_t size : shape) require_count("a size", size);
  return shape;
}

Shape merge_shapes(Shape a, const Shape& b) {
  for (size_t axis = 0; axis < a.size(); ++axis) a[axis] = merge_sizes(a[axis], b[axis]);
  return a;
}

NDArray size_vector(const Dims& sizes, DType dtype) {
  if (dtype != DType::kInt32 && dtype != DType::kInt64) {
    fail(ErrorCode::kDType, "expected int32 or int64 for sizes, got ", dtype);
  }
  if (sizes.contains(kUnknown)) return NDArray::without_data(dtype, {std::ssize(sizes)});
  for (int64_t size : sizes) {
    if (dtype == DType::kInt32 && size > INT32_MAX) {
      fail(ErrorCode::kLimit, "expected a size that fits int32, got ", size);
    }
  }
  return packed(int64_vector(sizes), dtype);
}

}  // namespace nd
