#include "ops/onnx/window.h"

#include "array/elements.h"
#include "core/error.h"
#include "core/lasting.h"
#include "ops/nn/window_options.h"

namespace nd::onnx {

Window::Window(const Arguments& arguments, const NDArray& x, const NDArray& weights)
    : arguments_(arguments), x_(x), rank_(x.ndim() - 2) {
  if (x.ndim() < 3 || x.ndim() > 5) {
    fail(x.ndim() < 3 ? ErrorCode::kShape : ErrorCode::kUnsupported,
         "expected [batch, channels, ...] with one to three spatial axes, got ", x.shape());
  }
  size_ = per_axis("kernel_shape", kUnknown);
  if (weights) {
    if (weights.ndim() != x.ndim() || !shapes_agree(weights.shape().from(2), size_)) {
      fail(ErrorCode::kShape, "expected weights with two axes and then a kernel of ", size_,
           ", got ", weights.shape());
    }
    size_ = weights.shape().from(2);
  } else if (!find("kernel_shape")) {
    fail(ErrorCode::kArgument, "expected a kernel_shape");
  }
  stride_ = per_axis("strides", 1);
  dilation_ = per_axis("dilations", 1);

  constexpr const char* kWords[] = {"valid", "same", "sameLower"};
  if (const auto mode = find("auto_pad"); mode && arguments.choice(*mode) < std::size(kWords)) {
    word_ = kWords[arguments.choice(*mode)];
  } else {
    // ONNX lists all the beginnings, and then all the ends.
    const auto rank = static_cast<int64_t>(rank_);
    pairs_ = int64_vector(per_axis("pads", 0, 2)).view({rank, 2}, {1, rank});
  }
}

std::optional<size_t> Window::find(std::string_view name) const {
  const size_t index = arguments_.schema().index_of(name);
  if (index == arguments_.values().size() || !arguments_.has(index)) return {};
  return index;
}

Dims Window::per_axis(std::string_view name, int64_t absent, size_t each) const {
  Dims values = find(name) ? arguments_.integers(*find(name)) : Dims();
  if (values.empty()) return Dims::filled(each * rank_, absent);
  if (values.size() != each * rank_) {
    fail(ErrorCode::kArgument, "expected ", each * rank_, " numbers for ", name, ", got ", values);
  }
  return values;
}

NDArray Window::call(const char* family, std::initializer_list<Given> leading, const Option& first,
                     const Option& second) const {
  return nd::call(text(family, rank_, "d").c_str(), leading,
                  {{"stride", stride_},
                   {"padding", padding()},
                   {"dilation", dilation_},
                   {"layout", "channelsFirst"},
                   first,
                   second});
}

Sliding Window::slide(bool transposed) const {
  static const Schema schema = make_lasting([] {
    return Schema(
        "window(size: ints, stride: ints, outputPadding: ints, ceilMode: bool, " ND_WINDOW_OPTIONS
        ") -> y: bool");
  });
  const Value values[] = {size_,
                          stride_,
                          per_axis("output_padding", 0),
                          flag("ceil_mode"),
                          padding().value(),
                          dilation_,
                          std::string("channelsFirst")};
  const Arguments arguments(schema, values);
  const WindowOptions options(arguments, rank_);
  const Dims size = find("group") ? size_ : options.per_axis("size", 1);
  const NDArray image = options.to_channels_last(x_);
  return transposed ? options.slide_onto(image, size) : options.slide_over(image, size);
}

}  // namespace nd::onnx
