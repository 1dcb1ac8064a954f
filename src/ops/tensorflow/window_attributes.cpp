#include "ops/tensorflow/window_attributes.h"

#include <cmath>

#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"
#include "primitives/convert.h"
#include "primitives/reduce/statistics.h"

namespace nd::tensorflow {
namespace {

/// The kernels compute in float64.
void check_exact(const NDArray& integers) {
  for (double value : to_doubles(integers)) {
    if (std::fabs(value) < largest_exact_integer(DType::kFloat64)) continue;
    fail(ErrorCode::kUnsupported, "expected integers within ±2^53, got ", value);
  }
}

}  // namespace

Shape WindowAttributes::channels_last(const Shape& shape) const {
  if (shape.size() != strides.size() || shape.size() < 4 || shape.size() > 5) {
    fail(ErrorCode::kShape, "expected images of 4 or 5 axes, and a stride for each, got shape ",
         shape, " and strides ", strides);
  }
  return layout_of(format) == ImageLayout::kChannelsFirst
             ? image_shape(shape[0], shape.from(2), shape[1])
             : shape;
}

Dims WindowAttributes::spatial(const char* role, const Dims& values, int64_t min) const {
  if (values.size() != strides.size()) {
    fail(ErrorCode::kArgument, "expected ", role, " for each of ", strides.size(), " axes, got ",
         values);
  }
  const Dims ordered = channels_last(values);
  require_window_range(role, ordered, min);
  if (ordered[0] != min || ordered.back() != min) {
    fail(ErrorCode::kUnsupported, "expected ", role, " of ", min,
         " along the batch and channels, got ", values);
  }
  return spatial_sizes_of(ordered);
}

NDArray WindowAttributes::enter(const NDArray& x) const {
  channels_last(x.shape());
  if (is_integer(x.dtype()) && size_of(x.dtype()) == 8 && !inferring()) check_exact(x);
  return in_kernel_dtype(to_channels_last(x, layout_of(format)));
}

NDArray WindowAttributes::leave(const NDArray& y, DType dtype) const {
  // Through int64, so that an integer wraps.
  const NDArray converted = astype(is_float(dtype) ? y : astype(y, DType::kInt64), dtype);
  return from_channels_last(converted, layout_of(format));
}

Window WindowAttributes::window(const Dims& size) const {
  Window window{.size = size,
                .stride = spatial("strides", strides),
                .dilation = dilations.empty() ? Dims::filled(size.size(), 1)
                                              : spatial("dilations", dilations),
                .rounding = Window::Rounding::kDownToEmpty};
  if (padding == Padding::kSame) window.padding = Window::Padding::kSame;
  if (padding == Padding::kExplicit) {
    Dims sides[2];
    for (size_t i = 0; i < explicit_paddings.size(); ++i) {
      sides[i % 2].push_back(explicit_paddings[i]);
    }
    window.padding = Window::Padding::kExplicit;
    window.before = spatial("padding", sides[0], 0);
    window.after = spatial("padding", sides[1], 0);
  }
  return window;
}

Sliding WindowAttributes::slide(const Shape& images, const Dims& size) const {
  return window(size).over(spatial_sizes_of(images));
}

NDArray in_kernel_dtype(const NDArray& x) {
  return astype(x, widen_half(statistic_dtype(x.dtype())));
}

}  // namespace nd::tensorflow
