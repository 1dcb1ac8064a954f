#include "ops/onnx/window_attributes.h"

#include "core/error.h"

namespace nd::onnx {

Dims list_attribute(const Arguments& arguments, std::string_view name, size_t count,
                    int64_t absent) {
  Dims values = arguments.named<Dims>(name).value_or(Dims());
  if (values.empty()) return Dims::filled(count, absent);
  if (values.size() != count) {
    fail(ErrorCode::kArgument, "expected ", count, " numbers for ", name, ", got ", values);
  }
  return values;
}

Window window_of(const Arguments& arguments, const Dims& size) {
  const size_t rank = size.size();
  Window window{
      .size = size,
      .stride = list_attribute(arguments, "strides", rank, 1),
      .dilation = list_attribute(arguments, "dilations", rank, 1),
      .padding = arguments.named<Window::Padding>("auto_pad").value_or(Window::Padding::kExplicit),
      .rounding = arguments.flag("ceil_mode") ? Window::Rounding::kUp : Window::Rounding::kDown,
      .layout = ImageLayout::kChannelsFirst};
  if (window.padding == Window::Padding::kExplicit) {
    // ONNX lists all the beginnings, and then all the ends.
    const Dims pads = list_attribute(arguments, "pads", 2 * rank, 0);
    window.before = pads.first(rank);
    window.after = pads.from(rank);
  }
  return window;
}

Window window_for(const Arguments& arguments, const NDArray& x, const NDArray& weights) {
  if (x.ndim() < 3 || x.ndim() > 5) {
    fail(x.ndim() < 3 ? ErrorCode::kShape : ErrorCode::kUnsupported,
         "expected [batch, channels, ...] with one to three spatial axes, got ", x.shape());
  }
  const Dims size = list_attribute(arguments, "kernel_shape", x.ndim() - 2, kUnknown);
  if (!weights) {
    if (size.contains(kUnknown)) fail(ErrorCode::kArgument, "expected a kernel_shape");
    return window_of(arguments, size);
  }
  if (weights.ndim() != x.ndim() || !shapes_agree(weights.shape().from(2), size) ||
      weights.shape().from(2).contains(0)) {
    fail(ErrorCode::kShape, "expected weights with two axes and then a kernel of ", size, ", got ",
         weights.shape());
  }
  return window_of(arguments, weights.shape().from(2));
}

Sliding slide_onto(const Arguments& arguments, const Window& window, const NDArray& x) {
  return window.onto(x.shape().from(2),
                     list_attribute(arguments, "output_padding", window.rank(), 0));
}

}  // namespace nd::onnx
