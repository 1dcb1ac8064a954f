#include "ops/reshaping.h"

#include "core/error.h"
#include "primitives/shape/views.h"

namespace nd {

NDArray split_axis(const NDArray& x, size_t axis, int64_t parts, const char* role) {
  Shape shape = x.shape();
  if (parts < 1 || (shape[axis] != kUnknown && shape[axis] % parts != 0)) {
    fail(ErrorCode::kShape, "expected ", role, " that divides axis ", axis, " of ", shape, ", got ",
         parts);
  }
  if (shape[axis] != kUnknown) shape[axis] /= parts;
  shape.insert(axis, parts);
  return reshape(x, shape);
}

NDArray merged_from(const NDArray& x, size_t first) {
  return reshape(x, x.shape().first(first) + Shape{element_count(x.shape().from(first))});
}

NDArray along_axis(const NDArray& vector, int64_t axis, size_t ndim) {
  Shape shape = Shape::filled(ndim, 1);
  shape[normalize_axis(axis, ndim)] = vector.size();
  return reshape(vector, shape);
}

}  // namespace nd
