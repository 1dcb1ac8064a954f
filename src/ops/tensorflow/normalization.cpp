// The ops that shift and scale each channel.
#include "ops/nn/normalization.h"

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

namespace nd::tensorflow {
namespace {

Features channels_of(const NDArray& x, DataFormat format) {
  if (x.ndim() < 2) {
    fail(ErrorCode::kShape, "expected batch and channel axes, got shape ", x.shape());
  }
  return {x, {layout_of(format) == ImageLayout::kChannelsFirst ? 1 : -1}};
}

NDArray bias_add(const NDArray& x, const NDArray& bias, DataFormat format) {
  return x + channels_of(x, format).align("a bias", bias);
}

NDArray bias_gradient(const NDArray& gradient, DataFormat format) {
  return sum_in(gradient.dtype(), gradient, channels_of(gradient, format).other_axes(), false);
}

Arrays fused_batch_norm(const NDArray& x, const NDArray& scale, const NDArray& offset,
                        const NDArray& old_mean, const NDArray& old_variance, double epsilon,
                        double factor, DataFormat format, bool is_training) {
  const Features channels = channels_of(x, format);
  const Dims& axes = channels.other_axes();
  const auto [y, moments] =
      normalize_channels(astype(x, scale.dtype()), channels, scale, offset,
                         is_training ? Moments() : Moments{old_mean, old_variance}, epsilon, true);
  const auto& [centre, spread] = moments;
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
  const Features channels = channels_of(x, format);
  const Dims& axes = channels.other_axes();
  const NDArray gain = rsqrt(channels.align("a variance", spread) + epsilon);
  const NDArray standard = (x - channels.align("a mean", centre)) * gain;
  NDArray slope = astype(gradient, scale.dtype());
  const NDArray by_offset = sum(slope, axes);
  const NDArray by_scale = sum(slope * standard, axes);
  if (is_training) {
    const auto count = static_cast<double>(Reduction(x.shape(), axes).count);
    slope = slope - scale_and_offset(standard, channels.align("a sum", by_scale / count),
                                     channels.align("a sum", by_offset / count));
  }
  const NDArray unused = filled({0}, 0.0, scale.dtype());
  return {astype(slope * (gain * channels.align("a scale", scale)), x.dtype()), by_scale, by_offset,
          unused, unused};
}

NDArray global_batch_norm(const NDArray& x, const NDArray& centre, const NDArray& spread,
                          const NDArray& offset, const NDArray& scale, double epsilon,
                          bool is_scaled) {
  const NDArray gain = is_scaled ? scale : filled(scale.shape(), 1.0, scale.dtype());
  return fused_batch_norm(x, gain, offset, centre, spread, epsilon, 1, DataFormat::kNHWC, false)[0];
}

NDArray local_response(const NDArray& x, int64_t radius, double bias, double alpha, double beta) {
  require_axes_of("an input", x, 4, "[batch, height, width, channels]");
  if (radius < 0) fail(ErrorCode::kArgument, "expected a depth_radius of 0 or more, got ", radius);
  const LocalResponse normalize{radius, radius, 1, alpha, beta, bias};
  return astype(normalize(in_kernel_dtype(x), 3), x.dtype());
}

NDArray local_response_gradient(const NDArray& gradient, const NDArray& x, const NDArray& /*y*/,
                                int64_t radius, double bias, double alpha, double beta) {
  return pull_back(x, gradient, [&](const NDArray& watched) {
    return local_response(watched, radius, bias, alpha, beta);
  });
}

constexpr Op kOps[] = {
    {"tf.BiasAdd(value: array, bias: array, *, " ND_DATA_FORMAT ") -> output: value", "",
     bind<bias_add>, kAnySizes | kComplex, "add"},
    {"tf.BiasAddGrad(out_backprop: array, *, " ND_DATA_FORMAT ") -> output: out_backprop", "",
     bind<bias_gradient>, kAnySizes},
    {"tf.FusedBatchNormV3(x: array, scale: array, offset: array, fixed mean: array, "
     "fixed variance: array, *, epsilon: float = 1e-4, exponential_avg_factor: float = "
     "1, " ND_DATA_FORMAT ", is_training: bool = true) -> y: x, batch_mean: scale, "
     "batch_variance: scale, reserve_space_1: scale, reserve_space_2: scale, "
     "reserve_space_3: scale",
     "", bind<fused_batch_norm>, kAnySizes, "batch_norm"},
    {"tf.FusedBatchNormGradV3(y_backprop: array, x: array, scale: array, reserve_space_1: array, "
     "reserve_space_2: array, reserve_space_3: array?, *, epsilon: float = 1e-4, " ND_DATA_FORMAT
     ", is_training: bool = true) -> x_backprop: x, scale_backprop: scale, "
     "offset_backprop: scale, reserve_space_4: scale, reserve_space_5: scale",
     "", bind<fused_batch_norm_gradient>, kAnySizes},
    {"tf.BatchNormWithGlobalNormalization(t: array, m: array, v: array, beta: array, gamma: array, "
     "*, variance_epsilon: float, scale_after_normalization: bool) -> result: t",
     "", bind<global_batch_norm>, kAnySizes, "batch_norm"},
    {"tf.LRN(input: array, *, depth_radius: int = 5, bias: float = 1, alpha: float = 1, "
     "beta: float = 0.5) -> output: input",
     "", bind<local_response>, kAnySizes, "local_response_norm"},
    {"tf.LRNGrad(input_grads: array, input_image: array, output_image: array, *, "
     "depth_radius: int = 5, bias: float = 1, alpha: float = 1, beta: float = 0.5) "
     "-> output: input_image",
     "", bind<local_response_gradient>, kAnySizes},
};

}  // namespace

std::span<const Op> normalization_ops() { return kOps; }

}  // namespace nd::tensorflow
