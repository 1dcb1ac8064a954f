// The ops that shift and scale each channel.
#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"
#include "ops/checks.h"
#include "ops/tensorflow/families.h"
#include "ops/tensorflow/gradient_rules.h"
#include "ops/tensorflow/window_attributes.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/exponential.h"
#include "primitives/nn/pointwise.h"
#include "primitives/reduce/reduce.h"
#include "primitives/reduce/statistics.h"
#include "primitives/shape/pad.h"
#include "primitives/shape/slice.h"
#include "primitives/shape/views.h"

namespace nd::tensorflow {
namespace {

class Channels {
 public:
  Channels(const NDArray& x, DataFormat format) : others_(Dims::iota(x.ndim())) {
    if (x.ndim() < 2) {
      fail(ErrorCode::kShape, "expected batch and channel axes, got shape ", x.shape());
    }
    const size_t axis = layout_of(format) == Layout::kChannelsFirst ? 1 : x.ndim() - 1;
    others_.erase(axis);
    count_ = x.shape()[axis];
    later_ = Dims::iota(x.ndim() - axis).from(1);
  }

  const Dims& other_axes() const { return others_; }

  /// A value for each channel, checked and made ready to broadcast.
  NDArray spread(const char* role, const NDArray& values) const {
    require_shape_of(role, values, {count_});
    return later_.empty() ? values : expand_dims(values, later_);
  }

 private:
  Dims others_;
  Dims later_;
  int64_t count_;
};

NDArray bias_add(const NDArray& x, const NDArray& bias, DataFormat format) {
  return x + Channels(x, format).spread("a bias", bias);
}

NDArray bias_gradient(const NDArray& gradient, DataFormat format) {
  return sum_in(gradient.dtype(), gradient, Channels(gradient, format).other_axes(), false);
}

Arrays fused_batch_norm(const NDArray& x, const NDArray& scale, const NDArray& offset,
                        const NDArray& old_mean, const NDArray& old_variance, double epsilon,
                        double factor, DataFormat format, bool is_training) {
  const Channels channels(x, format);
  const Dims& axes = channels.other_axes();
  const NDArray wide = astype(x, scale.dtype());
  const NDArray centre = is_training ? mean(wide, axes) : old_mean;
  const NDArray shift = channels.spread("a mean", centre);
  const NDArray centred = is_training ? wide - shift : NDArray();
  const NDArray spread = is_training ? mean(square(centred), axes) : old_variance;
  const NDArray gain =
      rsqrt(channels.spread("a variance", spread) + epsilon) * channels.spread("a scale", scale);
  const NDArray bias = channels.spread("an offset", offset);
  // Stored statistics fold into the offset, which leaves one pass over x.
  const NDArray y = is_training ? scale_and_offset(centred, gain, bias)
                                : scale_and_offset(wide, gain, bias - shift * gain);
  Arrays results{astype(y, x.dtype()),          centre, spread, centre, spread,
                 filled({}, 0.0, scale.dtype())};
  if (!is_training) return results;
  const auto count = static_cast<double>(Reduction(x.shape(), axes).count);
  results[2] = spread * (count / std::max(count - 1, 1.0));
  if (factor == 1) return results;
  require_shape_of("a mean", old_mean, centre.shape());
  require_shape_of("a variance", old_variance, centre.shape());
  results[1] = old_mean * (1 - factor) + centre * factor;
  results[2] = old_variance * (1 - factor) + results[2] * factor;
  return results;
}

Arrays fused_batch_norm_gradient(const NDArray& gradient, const NDArray& x, const NDArray& scale,
                                 const NDArray& centre, const NDArray& spread,
                                 const NDArray& /*reserve*/, double epsilon, DataFormat format,
                                 bool is_training) {
  require_shape_of("y_backprop", gradient, x.shape());
  const Channels channels(x, format);
  const Dims& axes = channels.other_axes();
  const NDArray gain = rsqrt(channels.spread("a variance", spread) + epsilon);
  const NDArray standard = (x - channels.spread("a mean", centre)) * gain;
  NDArray slope = astype(gradient, scale.dtype());
  const NDArray by_offset = sum(slope, axes);
  const NDArray by_scale = sum(slope * standard, axes);
  if (is_training) {
    const auto count = static_cast<double>(Reduction(x.shape(), axes).count);
    slope = slope - scale_and_offset(standard, channels.spread("a sum", by_scale / count),
                                     channels.spread("a sum", by_offset / count));
  }
  const NDArray unused = filled({0}, 0.0, scale.dtype());
  return {astype(slope * (gain * channels.spread("a scale", scale)), x.dtype()), by_scale,
          by_offset, unused, unused};
}

NDArray global_batch_norm(const NDArray& x, const NDArray& centre, const NDArray& spread,
                          const NDArray& offset, const NDArray& scale, double epsilon,
                          bool is_scaled) {
  const NDArray gain = is_scaled ? scale : filled(scale.shape(), 1.0, scale.dtype());
  return fused_batch_norm(x, gain, offset, centre, spread, epsilon, 1, DataFormat::kNHWC, false)[0];
}

NDArray local_response_norm(const NDArray& x, int64_t radius, double bias, double alpha,
                            double beta) {
  require_axes_of("an input", x, 4, "[batch, height, width, channels]");
  if (radius < 0) fail(ErrorCode::kArgument, "expected a depth_radius of 0 or more, got ", radius);
  if (inferring() || x.size() == 0) return x;
  const int64_t channels = x.dim(-1);
  const int64_t reach = std::min(radius, channels - 1);
  const NDArray wide = in_kernel_dtype(x);
  const NDArray squares = pad(square(wide), {0, 0, 0, 0, 0, 0, reach, reach}, PadMode::kConstant,
                              scalar(0, wide.dtype()));
  NDArray total = narrow(squares, 3, 0, channels);
  for (int64_t i = 1; i <= 2 * reach; ++i) total = total + narrow(squares, 3, i, channels);
  return astype(wide * pow(total * alpha + bias, number(-beta)), x.dtype());
}

NDArray local_response_gradient(const NDArray& gradient, const NDArray& x, const NDArray& /*y*/,
                                int64_t radius, double bias, double alpha, double beta) {
  return pull_back(x, gradient, [&](const NDArray& watched) {
    return local_response_norm(watched, radius, bias, alpha, beta);
  });
}

#define ND_RESPONSE "depth_radius: int = 5, bias: float = 1, alpha: float = 1, beta: float = 0.5"

constexpr Op kOps[] = {
    {"tf.BiasAdd(value: array, bias: array, *, " ND_DATA_FORMAT ") -> output: value", "",
     bind<bias_add>, kAnySizes, "add"},
    {"tf.BiasAddGrad(out_backprop: array, *, " ND_DATA_FORMAT ") -> output: out_backprop", "",
     bind<bias_gradient>, kAnySizes},
    {"tf.FusedBatchNormV3(x: array, scale: array, offset: array, mean: array, variance: array, *, "
     "epsilon: float = 1e-4, exponential_avg_factor: float = 1, " ND_DATA_FORMAT
     ", is_training: bool = true) -> y: x, batch_mean: scale, batch_variance: scale, "
     "reserve_space_1: scale, reserve_space_2: scale, reserve_space_3: scale",
     "", bind<fused_batch_norm>, kAnySizes, "batch_norm"},
    {"tf.FusedBatchNormGradV3(y_backprop: array, x: array, scale: array, reserve_space_1: array, "
     "reserve_space_2: array, reserve_space_3: array?, *, epsilon: float = 1e-4, " ND_DATA_FORMAT
     ", is_training: bool = true) -> x_backprop: x, scale_backprop: scale, "
     "offset_backprop: scale, reserve_space_4: scale, reserve_space_5: scale",
     "", bind<fused_batch_norm_gradient>, kAnySizes},
    {"tf.BatchNormWithGlobalNormalization(t: array, m: array, v: array, beta: array, gamma: array, "
     "*, variance_epsilon: float, scale_after_normalization: bool) -> result: t",
     "", bind<global_batch_norm>, kAnySizes, "batch_norm"},
    {"tf.LRN(input: array, *, " ND_RESPONSE ") -> output: input", "", bind<local_response_norm>,
     kAnySizes},
    {"tf.LRNGrad(input_grads: array, input_image: array, output_image: array, *, " ND_RESPONSE
     ") -> output: input_image",
     "", bind<local_response_gradient>, kAnySizes},
};

}  // namespace

std::span<const Op> normalization_ops() { return kOps; }

}  // namespace nd::tensorflow
