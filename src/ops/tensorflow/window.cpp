#include "ops/tensorflow/window.h"

#include <cmath>

#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"
#include "primitives/convert.h"
#include "primitives/reduce/statistics.h"
#include "primitives/shape/views.h"

namespace nd::tensorflow {
namespace {

/// Keeps every position that a window can reach well within 64 bits.
constexpr int64_t kLargest = INT32_MAX;

void check_range(const char* role, int64_t value, int64_t least) {
  if (value >= least && value <= kLargest) return;
  fail(ErrorCode::kArgument, "expected ", role, " from ", least, " to ", kLargest, ", got ", value);
}

/// The kernels compute in float64.
void check_exact(const NDArray& integers) {
  for (double value : to_doubles(integers)) {
    if (std::fabs(value) < largest_exact_integer(DType::kFloat64)) continue;
    fail(ErrorCode::kUnsupported, "expected integers within ±2^53, got ", value);
  }
}

}  // namespace

Shape Window::channels_last(const Shape& shape) const {
  if (shape.size() != strides.size() || shape.size() < 4 || shape.size() > 5) {
    fail(ErrorCode::kShape, "expected images of 4 or 5 axes, and a stride for each, got shape ",
         shape, " and strides ", strides);
  }
  return has_channels_first(format) ? image_shape(shape[0], shape.from(2), shape[1]) : shape;
}

Dims Window::spatial(const char* role, const Dims& values, int64_t least) const {
  if (values.size() != strides.size()) {
    fail(ErrorCode::kArgument, "expected ", role, " for each of ", strides.size(), " axes, got ",
         values);
  }
  const Dims ordered = channels_last(values);
  for (int64_t value : ordered) check_range(role, value, least);
  if (ordered[0] != least || ordered.back() != least) {
    fail(ErrorCode::kUnsupported, "expected ", role, " of ", least,
         " along the batch and channels, got ", values);
  }
  return ordered.first(ordered.size() - 1).from(1);
}

NDArray Window::enter(const NDArray& x) const {
  channels_last(x.shape());
  if (is_integer(x.dtype()) && size_of(x.dtype()) == 8 && !inferring()) check_exact(x);
  return in_kernel_dtype(has_channels_first(format) ? move_axis(x, 1, -1) : x);
}

NDArray Window::leave(const NDArray& y, DType dtype) const {
  // Through int64, so that an integer wraps.
  const NDArray converted = astype(is_float(dtype) ? y : astype(y, DType::kInt64), dtype);
  return has_channels_first(format) ? move_axis(converted, -1, 1) : converted;
}

Sliding Window::slide(const Shape& images, const Dims& size) const {
  const size_t rank = size.size();
  Dims sides[2];
  for (size_t i = 0; i < explicit_paddings.size(); ++i)
    sides[i % 2].push_back(explicit_paddings[i]);
  for (Dims& side : sides) {
    side = padding == Padding::kExplicit ? spatial("padding", side, 0) : Dims::filled(rank, 0);
  }
  Sliding sliding{size,
                  spatial("strides", strides),
                  dilations.empty() ? Dims::filled(rank, 1) : spatial("dilations", dilations),
                  sides[0],
                  sides[1],
                  images.first(rank + 1).from(1),
                  Dims::filled(rank, kUnknown)};
  for (size_t axis = 0; axis < rank; ++axis) {
    const int64_t input = sliding.input[axis];
    const int64_t stride = sliding.stride[axis];
    if (input == kUnknown || size[axis] == kUnknown) continue;
    check_range("an image size", input, 0);
    check_range("a window size", size[axis], 1);
    const int64_t span = (size[axis] - 1) * sliding.dilation[axis] + 1;
    check_range("a dilated window size", span, 1);
    int64_t& output = sliding.output[axis];
    if (padding == Padding::kSame) {
      output = (input + stride - 1) / stride;
      const int64_t total = std::max<int64_t>((output - 1) * stride + span - input, 0);
      sliding.before[axis] = total / 2;
      sliding.after[axis] = total - total / 2;
      continue;
    }
    // A window that overhangs by less than two strides gives an empty result.
    const int64_t padded = sliding.before[axis] + input + sliding.after[axis];
    output = (padded - span + stride) / stride;
    if (output < 0) {
      fail(ErrorCode::kShape, "expected the window to fit in spatial axis ", axis, ", got one of ",
           span, " over a padded size of ", padded);
    }
  }
  return sliding;
}

NDArray in_kernel_dtype(const NDArray& x) {
  return astype(x, widen_half(statistic_dtype(x.dtype())));
}

}  // namespace nd::tensorflow
