#include "core/shape.h"

#include "core/error.h"

namespace nd {

int64_t add_sizes(int64_t a, int64_t b) {
  if (a == kUnknown || b == kUnknown) return kUnknown;
  int64_t sum = 0;
  if (__builtin_add_overflow(a, b, &sum) || sum == kUnknown) {
    fail(ErrorCode::kLimit, "a size of ", a, " + ", b, " is too large");
  }
  return sum;
}

int64_t multiply_sizes(int64_t a, int64_t b) {
  if (a == 0 || b == 0) return 0;
  if (a == kUnknown || b == kUnknown) return kUnknown;
  // In double, because an overflow check on 64-bit products is a library call in WebAssembly.
  const double product = static_cast<double>(a) * static_cast<double>(b);
  if (product >= 0x1p62 || product <= -0x1p62) {
    fail(ErrorCode::kLimit, "a size of ", a, " x ", b, " is too large");
  }
  return a * b;
}

int64_t element_count(const Shape& shape) {
  if (shape.contains(0)) return 0;
  int64_t count = 1;
  for (int64_t size : shape) count = multiply_sizes(count, size);
  return count;
}

int64_t checked_element_count(const Shape& shape, bool only_inferred) {
  if (shape.size() > kMaxAxes) {
    fail(ErrorCode::kLimit, "an array has at most ", kMaxAxes, " axes, got ", shape.size());
  }
  // As in NumPy, an empty array's other sizes count too, so no partial product can overflow.
  double extent = 1;
  bool empty = false;
  bool unknown = false;
  for (int64_t size : shape) {
    if (size > 0) {
      extent *= static_cast<double>(size);
    } else if (size == 0) {
      empty = true;
    } else if (size == kUnknown) {
      unknown = true;
    } else {
      fail(ErrorCode::kShape, "expected sizes that are not negative, got ", shape);
    }
  }
  if (extent > (empty || only_inferred ? 0x1p53 : static_cast<double>(kMaxElements))) {
    fail(ErrorCode::kLimit, "shape ", shape, " is too large: an array has at most ", kMaxElements,
         " elements");
  }
  if (empty) return 0;
  return unknown ? kUnknown : static_cast<int64_t>(extent);
}

bool shapes_agree(const Shape& a, const Shape& b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(), sizes_agree);
}

Shape broadcast_shapes(const Shape& a, const Shape& b) {
  const Shape& shorter = a.size() < b.size() ? a : b;
  Shape result = a.size() < b.size() ? b : a;
  int64_t* merged = result.end() - shorter.size();
  for (size_t i = 0; i < shorter.size(); ++i) {
    if (shorter[i] == 1) continue;
    if (merged[i] != 1 && !sizes_agree(merged[i], shorter[i])) {
      fail(ErrorCode::kShape, "expected shapes that broadcast together, got ", a, " and ", b);
    }
    merged[i] = merged[i] == 1 ? shorter[i] : merge_sizes(merged[i], shorter[i]);
  }
  return result;
}

Dims contiguous_strides(const Shape& shape) {
  Dims strides = shape;
  uint64_t stride = 1;  // an empty shape that has not been checked yet may overflow it
  for (size_t i = shape.size(); i-- > 0;) {
    strides[i] = static_cast<int64_t>(stride);
    if (shape[i] > 0) stride *= shape[i];
  }
  return strides;
}

size_t normalize_axis(int64_t axis, size_t ndim) {
  const auto count = static_cast<int64_t>(ndim);
  if (count == 0) fail(ErrorCode::kShape, "a scalar has no axis ", axis);
  if (axis < -count || axis >= count) {
    fail(ErrorCode::kArgument, "expected an axis in [", -count, ", ", count - 1, "], got ", axis);
  }
  return axis < 0 ? axis + count : axis;
}

Dims normalize_axes(const Dims& axes, size_t ndim) {
  Dims result;
  for (int64_t axis : axes) {
    const auto normal = static_cast<int64_t>(normalize_axis(axis, ndim));
    if (result.contains(normal)) {
      fail(ErrorCode::kArgument, "expected each axis at most once, got ", axes);
    }
    result.push_back(normal);
  }
  return result;
}

}  // namespace nd
