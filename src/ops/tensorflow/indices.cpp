#include "ops/tensorflow/indices.h"

#include <algorithm>

#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"
#include "kernels/value_range.h"

namespace nd::tensorflow {

void require_rank(const NDArray& x, size_t rank, const char* role) {
  if (x.ndim() == rank) return;
  fail(ErrorCode::kShape, "expected rank ", rank, " for ", role, ", got shape ", x.shape());
}

void require_least_rank(const NDArray& x, size_t rank, const char* role) {
  if (x.ndim() >= rank) return;
  fail(ErrorCode::kShape, "expected rank ", rank, " or more for ", role, ", got shape ", x.shape());
}

void require_shape(const NDArray& x, const Shape& shape, const char* role) {
  if (shapes_agree(x.shape(), shape)) return;
  fail(ErrorCode::kShape, "expected shape ", shape, " for ", role, ", got ", x.shape());
}

void require_count(int64_t count, const char* role) {
  if (count >= 0 || count == kUnknown) return;
  fail(ErrorCode::kArgument, "expected 0 or more for ", role, ", got ", count);
}

void require_below(const NDArray& indices, int64_t size, const char* role) {
  as_integers(indices, role);
  if (inferring() || indices.size() == 0) return;
  const kernels::ValueRange range = kernels::value_range(indices.strided());
  if (range.lowest >= 0 && range.highest < static_cast<double>(size)) return;
  fail(ErrorCode::kArgument, "expected ", role, " of 0 or more and below ", size, ", got ",
       range.lowest < 0 ? range.lowest : range.highest);
}

Selection tuples_in(const Shape& shape, const NDArray& indices) {
  Selection selection = select_tuples(shape, indices, 0);
  if (inferring() || indices.size() == 0) return selection;
  const double lowest = kernels::value_range(indices.strided()).lowest;
  if (lowest < 0) fail(ErrorCode::kArgument, "expected indices of 0 or more, got ", lowest);
  return selection;
}

int64_t count_for(const NDArray& indices) {
  if (inferring()) return kUnknown;
  if (indices.size() == 0) return 0;
  const double highest = kernels::value_range(indices.strided()).highest;
  return static_cast<int64_t>(std::clamp(highest + 1, 0.0, 0x1p62));
}

Shape with_unknowns(Shape shape) {
  std::ranges::replace(shape, -1, kUnknown);
  for (int64_t size : shape) require_count(size, "a size");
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

}  // namespace nd::tensorflow
