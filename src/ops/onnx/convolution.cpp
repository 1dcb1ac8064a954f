#include "ops/nn/convolution.h"

#include "array/elements.h"
#include "core/error.h"
#include "ops/checks.h"
#include "ops/nn/operands.h"
#include "ops/onnx/families.h"
#include "ops/onnx/window_attributes.h"
#include "ops/reshaping.h"
#include "ops/sizes.h"
#include "primitives/conv/convolve.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/nn/pointwise.h"
#include "primitives/shape/join.h"
#include "primitives/shape/views.h"

namespace nd::onnx {
namespace {

NDArray plain_convolution(const NDArray& x, const NDArray& weights, const NDArray& bias,
                          int64_t groups, const Arguments& arguments) {
  return convolution(ConvolutionKind::kPlain, x, weights, bias, window_for(arguments, x, weights),
                     groups);
}

/// Crops the full result to the sizes, or extends it at its end.
void crop_to(const Dims& sizes, const Dims& extra, Window::Padding padding, Sliding& sliding) {
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    const int64_t last = multiply_sizes(known_size(sliding.output[axis]) - 1, sliding.stride[axis]);
    const int64_t span = (known_size(sliding.size[axis]) - 1) * sliding.dilation[axis] + 1;
    if (sizes[axis] < 0) fail(ErrorCode::kArgument, "expected sizes for output_shape, got ", sizes);
    share_padding(add_sizes(last, span + extra[axis]) - sizes[axis], padding, axis, sliding);
  }
  sliding.input = sizes;
}

NDArray transposed_convolution(const NDArray& x, const NDArray& weights, const NDArray& bias,
                               int64_t groups, const Arguments& arguments) {
  const Window window = window_for(arguments, x, weights);
  require_shape_of("weights", weights, Shape{x.dim(1)} + weights.shape().from(1));
  split_axis(weights, 0, groups, "a group");
  require_shape_of("a bias", bias, {multiply_sizes(weights.dim(1), groups)});

  Sliding sliding = slide_onto(arguments, window, x);
  if (const std::optional<Dims> shape = arguments.named<Dims>("output_shape")) {
    // Some exporters write the batch and the channels too.
    crop_to(shape->size() == x.ndim()
                ? shape->from(2)
                : list_attribute(arguments, "output_shape", window.rank(), -1),
            list_attribute(arguments, "output_padding", window.rank(), 0), window.padding, sliding);
  }
  const DType working = widen_half(image_dtype({x, weights, bias}));
  const NDArray y =
      convolve_transposed(move_axis(astype(x, working), 1, -1),
                          move_axes(astype(weights, working), {0, 1}, {-1, -2}), sliding, groups);
  return astype(move_axis(bias ? y + bias : y, -1, 1), x.dtype());
}

enum class Activation : uint8_t { kNone, kSilu, kSwish };

Arrays causal_convolution(const NDArray& x, const NDArray& weights, const NDArray& bias,
                          const NDArray& past, Activation activation) {
  require_axes_of("x", x, 3, "[batch, channels, length]");
  require_shape_of("weights", weights, {x.dim(1), 1, kUnknown});
  const Shape state{x.dim(0), x.dim(1), known_size(weights.dim(2)) - 1};
  require_shape_of("a past_state", past, state);
  const NDArray whole = concat({past ? past : filled(state, 0.0, x.dtype()), x}, 2);
  Arrays parts = split_into(whole, 2, {x.dim(2), state[2]});
  if (x.size() == 0) return parts;
  const Precision precision({x});
  const Window window{.size = {weights.dim(2)},
                      .stride = {1},
                      .dilation = {1},
                      .layout = ImageLayout::kChannelsFirst};
  const NDArray y =
      convolution(ConvolutionKind::kDepthwise, precision.widen(whole), weights, bias, window, 1);
  return {precision.finish(activation == Activation::kNone ? y : silu(y)), parts[1]};
}

constexpr Op kOps[] = {
    {"onnx.Conv(x: array, weights: array, bias: array?, *, group: int = 1, " ND_ONNX_WINDOW ") "
     "-> y: x",
     kWindowLimit, bind<plain_convolution>, kAnySizes, "conv2d"},
    {"onnx.ConvTranspose(x: array, weights: array, bias: array?, *, group: int = 1, "
     "output_padding: ints?, output_shape: ints?, " ND_ONNX_WINDOW ") -> y: x",
     kWindowLimit, bind<transposed_convolution>, kAnySizes, "conv_transpose2d"},
    {"onnx.CausalConvWithState(x: array, weights: array, bias: array?, past_state: array?, *, "
     "activation: 'none'|'silu'|'swish' = 'none') -> y: x, present_state: x",
     "", bind<causal_convolution>, kAnySizes},
};

}  // namespace

std::span<const Op> convolution_ops() { return kOps; }

}  // namespace nd::onnx
