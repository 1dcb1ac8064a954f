#include "ops/nn/window.h"

#include "array/promotion.h"
#include "core/error.h"
#include "primitives/shape/views.h"

namespace nd {
namespace {

bool keeps_size(const Window& window) {
  return window.padding == Window::Padding::kSame || window.padding == Window::Padding::kSameLower;
}

/// All but the input and output sizes, and the padding that depends on them.
Sliding checked(const Window& window) {
  const bool is_explicit = window.padding == Window::Padding::kExplicit;
  const Dims zeros = Dims::filled(window.rank(), 0);
  const Dims unknown = Dims::filled(window.rank(), kUnknown);
  Sliding sliding{window.size,
                  window.stride,
                  window.dilation,
                  is_explicit ? window.before : zeros,
                  is_explicit ? window.after : zeros,
                  unknown,
                  unknown};
  require_window_range("a window size", sliding.size, 1);
  require_window_range("stride", sliding.stride, 1);
  require_window_range("dilation", sliding.dilation, 1);
  require_window_range("padding", sliding.before + sliding.after, 0);
  return sliding;
}

int64_t span_of(const Sliding& sliding, size_t axis) {
  if (sliding.size[axis] == kUnknown) return kUnknown;
  const int64_t span = (sliding.size[axis] - 1) * sliding.dilation[axis] + 1;
  require_window_range("a dilated window size", {span}, 1);
  return span;
}

}  // namespace

Sliding Window::over(const Dims& input) const {
  Sliding sliding = checked(*this);
  require_window_range("an image size", input, 0);
  sliding.input = input;
  for (size_t axis = 0; axis < rank(); ++axis) {
    const int64_t step = stride[axis];
    const int64_t span = span_of(sliding, axis);
    if (input[axis] == kUnknown || span == kUnknown || sliding.before[axis] == kUnknown) continue;
    int64_t& output = sliding.output[axis];
    if (keeps_size(*this)) {
      output = (input[axis] + step - 1) / step;
      share_padding((output - 1) * step + span - input[axis], padding, axis, sliding);
      continue;
    }
    const int64_t padded = sliding.before[axis] + input[axis] + sliding.after[axis];
    const bool rounds_up = rounding == Rounding::kUp;
    output = (padded - span + (rounds_up ? step - 1 : 0) + step) / step;
    if (output < (rounding == Rounding::kDownToEmpty ? 0 : 1)) {
      fail(ErrorCode::kShape, "expected the window to fit in spatial axis ", axis, ", got one of ",
           span, " over a padded size of ", padded);
    }
    // The window that rounding up adds must begin before the input ends.
    if (rounds_up && (output - 1) * step >= sliding.before[axis] + input[axis]) --output;
  }
  return sliding;
}

Sliding Window::onto(const Dims& output, const Dims& extra) const {
  Sliding sliding = checked(*this);
  require_window_range("outputPadding", extra, 0);
  sliding.output = output;
  for (size_t axis = 0; axis < rank(); ++axis) {
    if (extra[axis] >= std::max(stride[axis], dilation[axis])) {
      fail(ErrorCode::kArgument, "expected outputPadding below the stride or the dilation, got ",
           extra);
    }
    const int64_t strided = multiply_sizes(output[axis], stride[axis]);
    const int64_t span = span_of(sliding, axis);
    if (strided == kUnknown || span == kUnknown || sliding.before[axis] == kUnknown) continue;
    const int64_t overhang = span + extra[axis] - stride[axis];
    if (keeps_size(*this)) share_padding(overhang, padding, axis, sliding);
    const int64_t cropped = sliding.before[axis] + sliding.after[axis];
    sliding.input[axis] = keeps_size(*this) ? strided : add_sizes(strided, overhang - cropped);
    if (sliding.input[axis] < 0) {
      fail(ErrorCode::kShape, "expected padding of at most ", strided + overhang,
           " in spatial axis ", axis, ", got ", cropped);
    }
  }
  return sliding;
}

void require_window_range(std::string_view role, const Dims& values, int64_t min) {
  for (int64_t value : values) {
    if (value == kUnknown || (value >= min && value <= INT32_MAX)) continue;
    fail(ErrorCode::kArgument, "expected ", role, " from ", min, " to ", INT32_MAX, ", got ",
         value);
  }
}

void share_padding(int64_t total, Window::Padding padding, size_t axis, Sliding& sliding) {
  total = std::max<int64_t>(total, 0);
  sliding.before[axis] = (total + (padding != Window::Padding::kSame)) / 2;
  sliding.after[axis] = total - sliding.before[axis];
}

NDArray to_channels_last(const NDArray& x, ImageLayout layout) {
  return layout == ImageLayout::kChannelsFirst ? move_axis(x, 1, -1) : x;
}

NDArray from_channels_last(const NDArray& y, ImageLayout layout) {
  return layout == ImageLayout::kChannelsFirst ? move_axis(y, -1, 1) : y;
}

DType image_dtype(ArraySpan arrays) {
  const DType dtype = result_dtype(arrays);
  if (!is_float(dtype)) fail(ErrorCode::kDType, "expected a float dtype, got ", dtype);
  return dtype;
}

}  // namespace nd
