#include "array/apply.h"
#include "core/error.h"
#include "ops/families.h"
#include "ops/nn/window_options.h"
#include "primitives/conv/convolve.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/linalg/matmul.h"
#include "primitives/shape/views.h"

namespace nd {
namespace {

enum class Kind : uint8_t { kPlain, kDepthwise, kTransposed };

/// The arrays of a call, checked, in the dtype and order of axes that the primitives take.
struct Operands {
  NDArray x;
  NDArray weights;
  NDArray bias;
  int64_t groups;
};

NDArray weights_channels_last(const NDArray& weights, const WindowOptions& options, Kind kind) {
  constexpr const char* kAxes[][2] = {
      {"[...kernel, in / groups, out]", "[out, in / groups, ...kernel]"},
      {"[...kernel, in, multiplier]", "[in * multiplier, 1, ...kernel]"},
      {"[...kernel, out / groups, in]", "[in, out / groups, ...kernel]"}};
  const auto& [last, first] = kAxes[static_cast<size_t>(kind)];
  options.check_axes(weights, "weights", last, first);
  return options.channels_first() ? move_axes(weights, {0, 1}, {-1, -2}) : weights;
}

Operands read_operands(const Arguments& arguments, const WindowOptions& options, Kind kind,
                       DType working) {
  const NDArray x = options.to_channels_last(astype(arguments.array(0), working));
  const NDArray given = arguments.array(1);
  NDArray weights = weights_channels_last(astype(given, working), options, kind);
  const int64_t channels = x.dim(-1);
  int64_t groups = channels == kUnknown ? kUnknown : std::max<int64_t>(channels, 1);
  if (kind != Kind::kDepthwise) {
    groups = arguments.integer(*options.find("groups"));
    if (groups < 1) fail(ErrorCode::kArgument, "expected groups of 1 or more, got ", groups);
  }

  const bool has_multiplier = kind == Kind::kDepthwise && !options.channels_first();
  const int64_t expected = kind == Kind::kTransposed
                               ? weights.dim(-1)
                               : multiply_sizes(weights.dim(-2), has_multiplier ? 1 : groups);
  if (!sizes_agree(channels, expected)) {
    fail(ErrorCode::kShape, "expected x to have ", expected, " channels for weights ",
         given.shape(), ", got ", channels);
  }
  if (has_multiplier) {
    const Shape merged{channels == 0 ? 0 : 1, multiply_sizes(weights.dim(-2), weights.dim(-1))};
    weights = reshape(weights, weights.shape().first(options.rank()) + merged);
  }
  if (weights.dim(-1) != kUnknown && groups != kUnknown && weights.dim(-1) % groups != 0) {
    fail(ErrorCode::kShape, "expected channels that divide into ", groups, " groups, got ",
         weights.dim(-1), " in weights ", given.shape());
  }

  const NDArray bias = arguments.array(2);
  const Shape outputs{kind == Kind::kTransposed ? multiply_sizes(weights.dim(-2), groups)
                                                : weights.dim(-1)};
  if (bias && !shapes_agree(bias.shape(), outputs)) {
    fail(ErrorCode::kShape, "expected a bias of shape ", outputs, ", got ", bias.shape());
  }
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

NDArray convolution_of(const Operands& operands, const WindowOptions& options, Kind kind) {
  const auto& [x, weights, bias, groups] = operands;
  const Dims size = weights.shape().first(options.rank());
  if (kind == Kind::kTransposed) {
    const NDArray y = convolve_transposed(x, weights, options.slide_onto(x, size), groups);
    return options.from_channels_last(bias ? y + bias : y);
  }
  const Sliding sliding = options.slide_over(x, size);
  if (options.channels_first() && groups == 1 && !inferring() && !deferring() &&
      is_pointwise(sliding)) {
    return pointwise_channels_first(operands, sliding.input);
  }
  return options.from_channels_last(convolve(x, weights, bias, sliding, groups));
}

[[gnu::noinline]] void run(const Arguments& arguments, Arrays& results, size_t rank, Kind kind) {
  const WindowOptions options(arguments, rank);
  const DType dtype = image_dtype({arguments.array(0), arguments.array(1), arguments.array(2)});
  const Operands operands = read_operands(arguments, options, kind, widen_half(dtype));
  results.push_back(astype(convolution_of(operands, options, kind), dtype));
}

template <size_t kRank, Kind kKind>
void convolution(const Arguments& arguments, Arrays& results) {
  run(arguments, results, kRank, kKind);
}

#define ND_CONVOLUTION(name, options)                                                        \
  "nn." name                                                                                 \
  "(x: array, weights: array, bias: array?, *, stride: ints = 1, " options ND_WINDOW_OPTIONS \
  ") -> y: promote(x, weights, bias)"
#define ND_GROUPS "groups: int = 1, "
#define ND_TRANSPOSED ND_GROUPS "outputPadding: ints = 0, "

constexpr Op kOps[] = {
    {ND_CONVOLUTION("conv1d", ND_GROUPS), "conv2d along one spatial axis.",
     convolution<1, Kind::kPlain>},
    {ND_CONVOLUTION("conv2d", ND_GROUPS),
     "Cross-correlation of x [N, H, W, C] with weights [kH, kW, C / groups, out]; with channels "
     "first, of [N, C, H, W] with [out, C / groups, kH, kW].",
     convolution<2, Kind::kPlain>},
    {ND_CONVOLUTION("conv3d", ND_GROUPS), "conv2d along three spatial axes.",
     convolution<3, Kind::kPlain>, 0, "conv3dnew"},
    {ND_CONVOLUTION("depthwiseConv1d", ""), "depthwiseConv2d along one spatial axis.",
     convolution<1, Kind::kDepthwise>},
    {ND_CONVOLUTION("depthwiseConv2d", ""),
     "conv2d with a group for each channel. Weights are [kH, kW, C, multiplier]; with channels "
     "first, [C * multiplier, 1, kH, kW].",
     convolution<2, Kind::kDepthwise>},
    {ND_CONVOLUTION("depthwiseConv3d", ""), "depthwiseConv2d along three spatial axes.",
     convolution<3, Kind::kDepthwise>},
    {ND_CONVOLUTION("convTranspose1d", ND_TRANSPOSED), "convTranspose2d along one spatial axis.",
     convolution<1, Kind::kTransposed>},
    {ND_CONVOLUTION("convTranspose2d", ND_TRANSPOSED),
     "The transpose of conv2d. Weights are [kH, kW, out / groups, C]; with channels first, "
     "[C, out / groups, kH, kW].",
     convolution<2, Kind::kTransposed>, 0, "deconv2d"},
    {ND_CONVOLUTION("convTranspose3d", ND_TRANSPOSED), "convTranspose2d along three spatial axes.",
     convolution<3, Kind::kTransposed>, 0, "deconv3d"},
};

}  // namespace

std::span<const Op> convolution_ops() { return kOps; }

}  // namespace nd
