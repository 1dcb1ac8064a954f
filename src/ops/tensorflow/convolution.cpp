// Convolutions, and their gradients for the input and for the filter.
#include "array/apply.h"
#include "core/error.h"
#include "ops/checks.h"
#include "ops/tensorflow/families.h"
#include "ops/tensorflow/window_attributes.h"
#include "primitives/conv/convolve.h"
#include "primitives/convert.h"
#include "primitives/shape/views.h"

namespace nd::tensorflow {
namespace {

WindowAttributes window_of(const Arguments& arguments) {
  const auto at = [&](std::string_view name) { return arguments.schema().index_of(name); };
  return {arguments.integers(at("strides")), arguments.get<Padding>(at("padding")),
          arguments.integers(at("explicit_paddings")), arguments.get<DataFormat>(at("data_format")),
          arguments.integers(at("dilations"))};
}

/// A convolution's checked sizes. Images have their channels last.
struct Geometry {
  Geometry(const WindowAttributes& window, const Shape& images, const Shape& filter,
           bool depthwise);

  Sliding sliding;
  int64_t groups;
  Shape weights;  // the filter's shape as the primitives take it
  Shape output;
};

Geometry::Geometry(const WindowAttributes& window, const Shape& images, const Shape& filter,
                   bool depthwise)
    : weights(filter) {
  if (filter.size() != images.size()) {
    fail(ErrorCode::kShape, "expected a filter of ", images.size(), " axes, got shape ", filter);
  }
  checked_element_count(images, true);
  checked_element_count(filter, true);
  const size_t rank = images.size() - 2;
  const int64_t channels = images.back();
  const int64_t each = filter[rank];
  const bool is_known = channels != kUnknown && each != kUnknown;
  if (depthwise) {
    weights[rank] = 1;
    weights.back() = multiply_sizes(each, filter.back());
  }
  if (is_known &&
      (channels == 0 || each == 0 || (depthwise ? channels != each : channels % each != 0))) {
    fail(ErrorCode::kShape, "a filter of shape ", filter, " does not suit ", channels, " channels");
  }
  groups = is_known ? channels / weights[rank] : kUnknown;
  if (is_known && weights.back() != kUnknown && weights.back() % groups != 0) {
    fail(ErrorCode::kShape, "expected output channels that divide into ", groups, " groups, got ",
         weights.back());
  }
  sliding = window.slide(images, filter.first(rank));
  output = image_shape(images[0], sliding.output, weights.back());
}

NDArray weights_for(const NDArray& images, const NDArray& filter, const Geometry& geometry) {
  return reshape(astype(filter, images.dtype()), geometry.weights);
}

template <bool kDepthwise>
NDArray forward(const NDArray& input, const NDArray& filter, const Arguments& arguments) {
  const WindowAttributes window = window_of(arguments);
  const NDArray x = window.enter(input);
  const Geometry geometry(window, x.shape(), filter.shape(), kDepthwise);
  return window.leave(
      convolve(x, weights_for(x, filter, geometry), {}, geometry.sliding, geometry.groups),
      filter.dtype());
}

template <bool kDepthwise>
NDArray input_gradient(const Shape& sizes, const NDArray& filter, const NDArray& gradient,
                       const Arguments& arguments) {
  const WindowAttributes window = window_of(arguments);
  const NDArray y = window.enter(gradient);
  // The sizes may be just a height and a width.
  const Shape images = sizes.size() == 2 && y.ndim() == 4 && filter.ndim() == 4
                           ? image_shape(y.dim(0), sizes, filter.dim(-2))
                           : window.channels_last(sizes);
  const Geometry geometry(window, images, filter.shape(), kDepthwise);
  require_shape_of("out_backprop, with its channels last,", y, geometry.output);
  return window.leave(
      convolve_transposed(y, weights_for(y, filter, geometry), geometry.sliding, geometry.groups),
      filter.dtype());
}

template <bool kDepthwise>
NDArray filter_gradient(const NDArray& given, const Shape& filter, const NDArray& gradient,
                        const Arguments& arguments) {
  const WindowAttributes window = window_of(arguments);
  const NDArray x = window.enter(given);
  const NDArray y = astype(window.enter(gradient), x.dtype());
  const Geometry geometry(window, x.shape(), filter, kDepthwise);
  require_shape_of("out_backprop, with its channels last,", y, geometry.output);
  if (inferring()) return NDArray::without_data(given.dtype(), filter);
  return astype(reshape(correlate(x, y, geometry.sliding, geometry.groups), filter), given.dtype());
}

#define ND_CONVOLUTION_OPTIONS \
  "strides: ints, " ND_PADDING ", " ND_DATA_FORMAT ", dilations: ints = []"

constexpr Op kOps[] = {
    {"tf.Conv2D(input: array, filter: array, *, " ND_CONVOLUTION_OPTIONS ") -> output: filter", "",
     bind<forward<false>>, kAnySizes, "conv2d"},
    {"tf.Conv2DBackpropInput(input_sizes: shape, filter: array, out_backprop: array, "
     "*, " ND_CONVOLUTION_OPTIONS ") -> output: filter",
     "", bind<input_gradient<false>>, kAnySizes, "conv_transpose2d"},
    {"tf.Conv2DBackpropFilter(input: array, filter_sizes: shape, out_backprop: array, "
     "*, " ND_CONVOLUTION_OPTIONS ") -> output: input",
     "", bind<filter_gradient<false>>, kAnySizes},
    {"tf.Conv3D(input: array, filter: array, *, " ND_CONVOLUTION_OPTIONS ") -> output: filter", "",
     bind<forward<false>>, kAnySizes, "conv3d"},
    {"tf.Conv3DBackpropInputV2(input_sizes: shape, filter: array, out_backprop: array, "
     "*, " ND_CONVOLUTION_OPTIONS ") -> output: filter",
     "", bind<input_gradient<false>>, kAnySizes, "conv_transpose3d"},
    {"tf.Conv3DBackpropFilterV2(input: array, filter_sizes: shape, out_backprop: array, "
     "*, " ND_CONVOLUTION_OPTIONS ") -> output: input",
     "", bind<filter_gradient<false>>, kAnySizes},
    {"tf.DepthwiseConv2dNative(input: array, filter: array, *, " ND_CONVOLUTION_OPTIONS ") "
     "-> output: filter",
     "", bind<forward<true>>, kAnySizes, "depthwise_conv2d"},
    {"tf.DepthwiseConv2dNativeBackpropInput(input_sizes: shape, filter: array, "
     "out_backprop: array, *, " ND_CONVOLUTION_OPTIONS ") -> output: filter",
     "", bind<input_gradient<true>>, kAnySizes},
    {"tf.DepthwiseConv2dNativeBackpropFilter(input: array, filter_sizes: shape, "
     "out_backprop: array, *, " ND_CONVOLUTION_OPTIONS ") -> output: input",
     "", bind<filter_gradient<true>>, kAnySizes},
};

}  // namespace

std::span<const Op> convolution_ops() { return kOps; }

}  // namespace nd::tensorflow
