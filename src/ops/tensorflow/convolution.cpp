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

/// The attributes follow an op's inputs.
WindowAttributes window_after(size_t inputs, const Arguments& arguments) {
  return {arguments.integers(inputs), arguments.get<Padding>(inputs + 1),
          arguments.integers(inputs + 2), arguments.get<DataFormat>(inputs + 3),
          arguments.integers(inputs + 4)};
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

[[gnu::noinline]] NDArray forward(const Arguments& arguments, bool depthwise) {
  const WindowAttributes window = window_after(2, arguments);
  const NDArray x = window.enter(arguments.array(0));
  const NDArray filter = arguments.array(1);
  const Geometry geometry(window, x.shape(), filter.shape(), depthwise);
  return window.leave(
      convolve(x, weights_for(x, filter, geometry), {}, geometry.sliding, geometry.groups),
      filter.dtype());
}

[[gnu::noinline]] NDArray input_gradient(const Arguments& arguments, bool depthwise) {
  const WindowAttributes window = window_after(3, arguments);
  const Shape sizes = arguments.integers(0);
  const NDArray filter = arguments.array(1);
  const NDArray y = window.enter(arguments.array(2));
  // The sizes may be just a height and a width.
  const Shape images = sizes.size() == 2 && y.ndim() == 4 && filter.ndim() == 4
                           ? image_shape(y.dim(0), sizes, filter.dim(-2))
                           : window.channels_last(sizes);
  const Geometry geometry(window, images, filter.shape(), depthwise);
  require_shape_of("out_backprop, with its channels last,", y, geometry.output);
  return window.leave(
      convolve_transposed(y, weights_for(y, filter, geometry), geometry.sliding, geometry.groups),
      filter.dtype());
}

[[gnu::noinline]] NDArray filter_gradient(const Arguments& arguments, bool depthwise) {
  const WindowAttributes window = window_after(3, arguments);
  const NDArray given = arguments.array(0);
  const NDArray x = window.enter(given);
  const Shape filter = arguments.integers(1);
  const NDArray y = astype(window.enter(arguments.array(2)), x.dtype());
  const Geometry geometry(window, x.shape(), filter, depthwise);
  require_shape_of("out_backprop, with its channels last,", y, geometry.output);
  if (inferring()) return NDArray::without_data(given.dtype(), filter);
  return astype(reshape(correlate(x, y, geometry.sliding, geometry.groups), filter), given.dtype());
}

template <auto kFunction, bool kDepthwise>
void run(const Arguments& arguments, Arrays& results) {
  results.push_back(kFunction(arguments, kDepthwise));
}

#define ND_CONVOLUTION_OPTIONS \
  "strides: ints, " ND_PADDING ", " ND_DATA_FORMAT ", dilations: ints = []"

constexpr Op kOps[] = {
    {"tf.Conv2D(input: array, filter: array, *, " ND_CONVOLUTION_OPTIONS ") -> output: filter", "",
     run<forward, false>, kAnySizes, "conv2d"},
    {"tf.Conv2DBackpropInput(input_sizes: shape, filter: array, out_backprop: array, "
     "*, " ND_CONVOLUTION_OPTIONS ") -> output: filter",
     "", run<input_gradient, false>, kAnySizes, "conv_transpose2d"},
    {"tf.Conv2DBackpropFilter(input: array, filter_sizes: shape, out_backprop: array, "
     "*, " ND_CONVOLUTION_OPTIONS ") -> output: input",
     "", run<filter_gradient, false>, kAnySizes},
    {"tf.Conv3D(input: array, filter: array, *, " ND_CONVOLUTION_OPTIONS ") -> output: filter", "",
     run<forward, false>, kAnySizes, "conv3d"},
    {"tf.Conv3DBackpropInputV2(input_sizes: shape, filter: array, out_backprop: array, "
     "*, " ND_CONVOLUTION_OPTIONS ") -> output: filter",
     "", run<input_gradient, false>, kAnySizes, "conv_transpose3d"},
    {"tf.Conv3DBackpropFilterV2(input: array, filter_sizes: shape, out_backprop: array, "
     "*, " ND_CONVOLUTION_OPTIONS ") -> output: input",
     "", run<filter_gradient, false>, kAnySizes},
    {"tf.DepthwiseConv2dNative(input: array, filter: array, *, " ND_CONVOLUTION_OPTIONS ") "
     "-> output: filter",
     "", run<forward, true>, kAnySizes, "depthwise_conv2d"},
    {"tf.DepthwiseConv2dNativeBackpropInput(input_sizes: shape, filter: array, "
     "out_backprop: array, *, " ND_CONVOLUTION_OPTIONS ") -> output: filter",
     "", run<input_gradient, true>, kAnySizes},
    {"tf.DepthwiseConv2dNativeBackpropFilter(input: array, filter_sizes: shape, "
     "out_backprop: array, *, " ND_CONVOLUTION_OPTIONS ") -> output: input",
     "", run<filter_gradient, true>, kAnySizes},
};

}  // namespace

std::span<const Op> convolution_ops() { return kOps; }

}  // namespace nd::tensorflow
