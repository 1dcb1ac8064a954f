#include "ops/nn/convolution.h"

#include "array/apply.h"
#include "core/error.h"
#include "ops/checks.h"
#include "ops/families.h"
#include "ops/nn/window_options.h"
#include "primitives/conv/convolve.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/linalg/matmul.h"
#include "primitives/shape/views.h"

namespace nd {
namespace {

using Kind = ConvolutionKind;

/// The arrays of a call, checked, in the dtype and order of axes that the primitives take.
struct Operands {
  NDArray x;
  NDArray weights;
  NDArray bias;
  int64_t groups;
};

Operands checked_operands(Kind kind, const NDArray& images, const NDArray& given,
                          const NDArray& bias, const Window& window, int64_t groups,
                          DType working) {
  const NDArray x = to_channels_last(astype(images, working), window.layout);
  NDArray weights = astype(given, working);
  if (window.channels_first()) weights = move_axes(weights, {0, 1}, {-1, -2});
  const int64_t channels = x.dim(-1);
  if (kind == Kind::kDepthwise) {
    groups = channels == kUnknown ? kUnknown : std::max<int64_t>(channels, 1);
  } else if (groups < 1) {
    fail(ErrorCode::kArgument, "expected groups of 1 or more, got ", groups);
  }

  const bool has_multiplier = kind == Kind::kDepthwise && !window.channels_first();
  const int64_t expected = kind == Kind::kTransposed
                               ? weights.dim(-1)
                               : multiply_sizes(weights.dim(-2), has_multiplier ? 1 : groups);
  if (!sizes_agree(channels, expected)) {
    fail(ErrorCode::kShape, "expected x to have ", expected, " channels for weights ",
         given.shape(), ", got ", channels);
  }
  if (has_multiplier) {
    const Shape merged{channels == 0 ? 0 : 1, multiply_sizes(weights.dim(-2), weights.dim(-1))};
    weights = reshape(weights, weights.shape().first(window.rank()) + merged);
  }
  if (weights.dim(-1) != kUnknown && groups != kUnknown && weights.dim(-1) % groups != 0) {
    fail(ErrorCode::kShape, "expected channels that divide into ", groups, " groups, got ",
         weights.dim(-1), " in weights ", given.shape());
  }

  const Shape outputs{kind == Kind::kTransposed ? multiply_sizes(weights.dim(-2), groups)
                                                : weights.dim(-1)};
  require_shape_of("a bias", bias, outputs);
  return {x, weights, bias ? astype(bias, working) : bias, groups};
}

bool is_pointwise(const Sliding& sliding) {
  return std::ranges::max(sliding.size + sliding.stride) == 1 && sliding.input == sliding.output;
}

/// Images with channels first are matrices [channels, pixels] already, so nothing need move.
NDArray pointwise_channels_first(const Operands& operands, const Dims& spatial) {
  const auto& [x, weights, bias, groups] = operands;
  const int64_t outputs = weights.dim(-1);
  NDArray y = matmul(swap_axes(reshape(weights, {x.dim(-1), outputs}), 0, 1),
                     reshape(move_axis(x, -1, 1), {x.dim(0), x.dim(-1), element_count(spatial)}));
  if (bias) y = y + expand_dims(bias, {1});
  return reshape(y, Shape{x.dim(0), outputs} + spatial);
}

NDArray convolution_of(Kind kind, const Operands& operands, const Window& window,
                       const Dims& output_padding) {
  const auto& [x, weights, bias, groups] = operands;
  const Dims sizes = spatial_sizes_of(x.shape());
  if (kind == Kind::kTransposed) {
    const NDArray y = convolve_transposed(x, weights, window.onto(sizes, output_padding), groups);
    return from_channels_last(bias ? y + bias : y, window.layout);
  }
  const Sliding sliding = window.over(sizes);
  if (window.channels_first() && groups == 1 && !inferring() && !innermost_trace() &&
      is_pointwise(sliding)) {
    return pointwise_channels_first(operands, sliding.input);
  }
  return from_channels_last(convolve(x, weights, bias, sliding, groups), window.layout);
}

[[gnu::noinline]] NDArray run(const NDArray& x, const NDArray& weights, const NDArray& bias,
                              const Arguments& arguments, size_t rank, Kind kind) {
  constexpr const char* kWeightAxes[][2] = {
      {"[...kernel, in / groups, out]", "[out, in / groups, ...kernel]"},
      {"[...kernel, in, multiplier]", "[in * multiplier, 1, ...kernel]"},
      {"[...kernel, out / groups, in]", "[in, out / groups, ...kernel]"}};
  const auto& [last, first] = kWeightAxes[static_cast<size_t>(kind)];
  const WindowOptions options(arguments, rank);
  options.check_images(x);
  options.check_axes(weights, "weights", last, first);
  const Dims size = options.layout() == ImageLayout::kChannelsFirst ? weights.shape().from(2)
                                                                    : weights.shape().first(rank);
  return convolution(kind, x, weights, bias, options.window(size),
                     arguments.named<int64_t>("groups").value_or(1),
                     kind == Kind::kTransposed ? options.per_axis("outputPadding", 0) : Dims());
}

template <size_t kRank, Kind kKind>
NDArray convolve_in(const NDArray& x, const NDArray& weights, const NDArray& bias,
                    const Arguments& arguments) {
  return run(x, weights, bias, arguments, kRank, kKind);
}

constexpr Op kOps[] = {
    {"nn.conv1d(x: array, weights: array, bias: array?, *, stride: ints = 1, "
     "groups: int = 1, " ND_WINDOW_OPTIONS ") -> y: promote(x, weights, bias)",
     "conv2d along one spatial axis.", bind<convolve_in<1, Kind::kPlain>>},
    {"nn.conv2d(x: array, weights: array, bias: array?, *, stride: ints = 1, "
     "groups: int = 1, " ND_WINDOW_OPTIONS ") -> y: promote(x, weights, bias)",
     "Cross-correlation of x [N, H, W, C] with weights [kH, kW, C / groups, out]; with channels "
     "first, of [N, C, H, W] with [out, C / groups, kH, kW].",
     bind<convolve_in<2, Kind::kPlain>>},
    {"nn.conv3d(x: array, weights: array, bias: array?, *, stride: ints = 1, "
     "groups: int = 1, " ND_WINDOW_OPTIONS ") -> y: promote(x, weights, bias)",
     "conv2d along three spatial axes.", bind<convolve_in<3, Kind::kPlain>>},
    {"nn.depthwiseConv1d(x: array, weights: array, bias: array?, *, "
     "stride: ints = 1, " ND_WINDOW_OPTIONS ") -> y: promote(x, weights, bias)",
     "depthwiseConv2d along one spatial axis.", bind<convolve_in<1, Kind::kDepthwise>>},
    {"nn.depthwiseConv2d(x: array, weights: array, bias: array?, *, "
     "stride: ints = 1, " ND_WINDOW_OPTIONS ") -> y: promote(x, weights, bias)",
     "conv2d with a group for each channel. Weights are [kH, kW, C, multiplier]; with channels "
     "first, [C * multiplier, 1, kH, kW].",
     bind<convolve_in<2, Kind::kDepthwise>>},
    {"nn.depthwiseConv3d(x: array, weights: array, bias: array?, *, "
     "stride: ints = 1, " ND_WINDOW_OPTIONS ") -> y: promote(x, weights, bias)",
     "depthwiseConv2d along three spatial axes.", bind<convolve_in<3, Kind::kDepthwise>>},
    {"nn.convTranspose1d(x: array, weights: array, bias: array?, *, stride: ints = 1, "
     "groups: int = 1, outputPadding: ints = 0, " ND_WINDOW_OPTIONS ") "
     "-> y: promote(x, weights, bias)",
     "convTranspose2d along one spatial axis.", bind<convolve_in<1, Kind::kTransposed>>},
    {"nn.convTranspose2d(x: array, weights: array, bias: array?, *, stride: ints = 1, "
     "groups: int = 1, outputPadding: ints = 0, " ND_WINDOW_OPTIONS ") "
     "-> y: promote(x, weights, bias)",
     "The transpose of conv2d. Weights are [kH, kW, out / groups, C]; with channels first, "
     "[C, out / groups, kH, kW].",
     bind<convolve_in<2, Kind::kTransposed>>},
    {"nn.convTranspose3d(x: array, weights: array, bias: array?, *, stride: ints = 1, "
     "groups: int = 1, outputPadding: ints = 0, " ND_WINDOW_OPTIONS ") "
     "-> y: promote(x, weights, bias)",
     "convTranspose2d along three spatial axes.", bind<convolve_in<3, Kind::kTransposed>>},
};

}  // namespace

NDArray convolution(Kind kind, const NDArray& x, const NDArray& weights, const NDArray& bias,
                    const Window& window, int64_t groups, const Dims& output_padding) {
  const DType dtype = image_dtype({x, weights, bias});
  const Operands operands =
      checked_operands(kind, x, weights, bias, window, groups, widen_half(dtype));
  if (window.size.contains(0)) {
    fail(ErrorCode::kShape, "expected a kernel with elements, got ", window.size);
  }
  return astype(convolution_of(kind, operands, window, output_padding), dtype);
}

Shape convolution_shape(const NDArray& x, const NDArray& weights, const Window& window,
                        int64_t groups) {
  const Setting inference(context.is_inferring, true);
  const auto floats = [](const NDArray& like) {
    return NDArray::without_data(DType::kFloat32, like.shape());
  };
  return convolution(Kind::kPlain, floats(x), floats(weights), {}, window, groups).shape();
}

std::span<const Op> convolution_ops() { return kOps; }

}  // namespace nd
