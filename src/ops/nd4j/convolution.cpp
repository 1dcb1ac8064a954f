// Convolutions and pools.
#include "ops/nn/convolution.h"

#include "array/apply.h"
#include "array/elements.h"
#include "ops/checks.h"
#include "ops/nd4j/choice.h"
#include "ops/nd4j/row.h"
#include "ops/nd4j/windows.h"
#include "ops/nn/operands.h"
#include "ops/nn/pooling.h"
#include "primitives/conv/pool.h"
#include "primitives/convert.h"
#include "primitives/index/gather.h"
#include "primitives/index/sequence.h"
#include "primitives/shape/join.h"
#include "primitives/shape/views.h"

namespace nd::nd4j {
namespace {

using Kind = ConvolutionKind;

/// One call, with its arrays in the order of axes and the dtype that convolution() takes.
class Convolution : WindowArguments {
 public:
  Convolution(OpCall& call, size_t rank)
      : WindowArguments(call, rank, true),
        call_(call),
        x_(images(call, end())),
        format_(choice("a weights format", call.i(end() + 1, 0), 3)) {}

  /// The formats are [...kernel, in, out], [out, in, ...kernel] and [out, ...kernel, in].
  NDArray weights(size_t input) const {
    NDArray given = astype(call_[input], x_.dtype());
    require_rank_of("weights", given, x_.ndim());
    if (format_ == 0) return given;
    return format_ == 1 ? move_axes(given, {0, 1}, {-1, -2}) : move_axis(given, 0, -1);
  }

  /// A vector or a row, or null.
  NDArray bias(size_t input) const {
    NDArray given = call_.optional(input);
    if (!given) return given;
    return astype(given.ndim() == 2 ? ravel(given) : given, x_.dtype());
  }

  /// With the weights of input 1.
  NDArray run(Kind kind, const NDArray& offsets) {
    if (mode == Mode::kCausal && kind == Kind::kDepthwise) {
      fail(ErrorCode::kUnsupported, "causal padding, which ND4J does not apply in this op");
    }
    const NDArray kernel = weights(1);
    for (size_t axis = 0; axis < window.rank(); ++axis) {
      if (window.size[axis] <= 0) window.size[axis] = kernel.shape()[axis];
    }
    require_shape_of("weights, with the kernel's axes first,", kernel,
                     window.size + kernel.shape().from(window.rank()));
    if (kind != Kind::kTransposed) {
      const NDArray x = fit(x_);
      return convolution(kind, x, kernel, offsets, window, 1);
    }
    return centred(
        convolution(kind, x_, kernel, offsets, window, 1, Dims::filled(window.rank(), 0)));
  }

  NDArray finish(const NDArray& y) const { return from_channels_last(y, layout); }

 private:
  /// A transposed window that is smaller than its stride lands in the middle of that, and not at
  /// the start. What wraps around holds only the bias.
  NDArray centred(NDArray y) const {
    if (mode == Mode::kValid || inferring() || y.size() == 0) return y;
    for (size_t axis = 0; axis < window.rank(); ++axis) {
      const int64_t shift =
          (window.stride[axis] - (window.size[axis] - 1) * window.dilation[axis] - 1) / 2;
      if (shift <= 0) continue;
      const Arrays parts = split_into(y, axis + 1, {y.shape()[axis + 1] - shift, shift});
      y = concat({parts[1], parts[0]}, static_cast<int64_t>(axis) + 1);
    }
    return y;
  }

  OpCall& call_;
  NDArray x_;
  size_t format_;
};

[[gnu::noinline]] NDArray run_convolution(OpCall& call, size_t rank, Kind kind) {
  Convolution layer(call, rank);
  return layer.finish(layer.run(kind, layer.bias(2)));
}

template <size_t kRank, Kind kKind>
NDArray convolve_in(OpCall& call) {
  return run_convolution(call, kRank, kKind);
}

/// The pointwise weights and the bias are both optional, and are told apart by their ranks.
NDArray separable_convolution(OpCall& call) {
  Convolution layer(call, 2);
  if (!call.has(2) || call[2].ndim() != 4) return run_convolution(call, 2, Kind::kDepthwise);
  const NDArray mixing = layer.weights(2);
  require_shape_of("pointwise weights, with the kernel's axes first,", mixing,
                   {1, 1, kUnknown, kUnknown});
  return layer.finish(convolution(Kind::kPlain, layer.run(Kind::kDepthwise, {}), mixing,
                                  layer.bias(3), {{1, 1}, {1, 1}, {1, 1}}, 1));
}

/// The iArg after the padding mode says whether an average counts the padding.
[[gnu::noinline]] NDArray run_pool(OpCall& call, size_t rank, bool averages) {
  WindowArguments options(call, rank);
  const int64_t divisor = call.i(options.end(), 0);
  const NDArray x = options.fit(options.images(call, options.end() + 1));
  return from_channels_last(
      averages ? average_pooling(x, options.window, choice<bool>("a divisor", divisor, 2))
               : max_pooling(x, options.window),
      options.layout);
}

template <size_t kRank, bool kAverages>
NDArray pool_in(OpCall& call) {
  return run_pool(call, kRank, kAverages);
}

/// A position counts within its example, in the order of the input's axes.
Arrays pool_and_locate(OpCall& call) {
  const DType index_dtype = call.d().value_or(DType::kInt64);
  call.gives({call.dtype_of(0), index_dtype});
  if (!is_integer(index_dtype) || size_of(index_dtype) < 4) {
    fail(ErrorCode::kDType, "expected positions of 32 or 64 bits, got ", index_dtype);
  }
  const NDArray maxima = run_pool(call, 2, false);
  if (inferring() || maxima.size() == 0) return {maxima, filled(maxima.shape(), 0, index_dtype)};
  WindowArguments options(call, 2);
  const NDArray images = options.images(call, options.end() + 1);
  const Shape example = call[0].shape().from(1);
  const NDArray places =
      broadcast_to(reshape(iota(element_count(example), index_dtype), example), call[0].shape());
  const NDArray fitted_places =
      WindowArguments(options).fit(to_channels_last(places, options.layout));
  const NDArray x = options.fit(Precision({images}).widen(images));
  const NDArray chosen = max_positions(x, options.window.over(spatial_sizes_of(x.shape())));
  return {maxima, from_channels_last(take(ravel(fitted_places), chosen, 0), options.layout)};
}

constexpr Row kRows[] = {
    {"conv1d", convolve_in<1, Kind::kPlain>, kFloats},
    {"conv2d", convolve_in<2, Kind::kPlain>, kFloats},
    {"conv3dnew", convolve_in<3, Kind::kPlain>, kFloats},
    {"deconv2d", convolve_in<2, Kind::kTransposed>, kFloats},
    {"deconv3d", convolve_in<3, Kind::kTransposed>, kFloats},
    {"depthwise_conv2d", convolve_in<2, Kind::kDepthwise>, kFloats},
    {"sconv2d", separable_convolution, kFloats},
    {"maxpool2d", pool_in<2, false>},
    {"maxpool3dnew", pool_in<3, false>},
    {"avgpool2d", pool_in<2, true>, kFloats},
    {"avgpool3dnew", pool_in<3, true>, kFloats},
    {"max_pool_with_argmax", pool_and_locate},
};

}  // namespace

Rows convolution_rows() { return kRows; }

}  // namespace nd::nd4j
