#include "ops/onnx/layer_parts.h"

#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/elementwise/exponential.h"
#include "primitives/elementwise/selection.h"
#include "primitives/shape/views.h"

namespace nd::onnx {

int64_t known_size(int64_t size) { return size == kUnknown ? throw ShapeNotKnown{} : size; }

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

NDArray lp_norm(const NDArray& x, int64_t p, FunctionRef<NDArray(const NDArray&)> total) {
  if (p < 1) fail(ErrorCode::kArgument, "expected a p of 1 or more, got ", p);
  if (p == 1) return total(abs(x));
  const auto power = static_cast<double>(p);
  const NDArray sum = total(p == 2 ? square(x) : pow(abs(x), number(power)));
  const NDArray is_zero = equal(sum, number(0));
  const NDArray positive = where(is_zero, number(1), sum);
  return except_where(is_zero, p == 2 ? sqrt(positive) : pow(positive, number(1 / power)));
}

}  // namespace nd::onnx
