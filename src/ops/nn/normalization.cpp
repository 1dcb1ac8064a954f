#include "array/mode.h"
#include "core/error.h"
#include "ops/checks.h"
#include "ops/families.h"
#include "ops/nn/operands.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/exponential.h"
#include "primitives/nn/pointwise.h"
#include "primitives/nn/rows.h"
#include "primitives/reduce/statistics.h"
#include "primitives/shape/views.h"

namespace nd {
namespace {

void require_epsilon(double epsilon) {
  if (epsilon >= 0) return;
  fail(ErrorCode::kArgument, "expected an epsilon of 0 or more, got ", epsilon);
}

/// Some axes of x, which parameters such as a scale run along.
class Features {
 public:
  Features(const NDArray& x, const Dims& axes, const Precision& precision)
      : precision_(precision), split_(x.shape(), axes), spread_(Shape::filled(x.ndim(), 1)) {
    for (int64_t axis : split_.reduced) sizes_.push_back(spread_[axis] = x.dim(axis));
  }

  const Reduction& split() const { return split_; }

  /// A parameter, or null, checked and made ready to broadcast against x.
  NDArray spread(const char* role, const NDArray& parameter) const {
    require_shape_of(role, parameter, sizes_);
    return parameter ? reshape(precision_.widen(parameter), spread_) : parameter;
  }

  NDArray finish(const NDArray& y, const NDArray& scale, const NDArray& offset) const {
    return precision_.finish(
        scale_and_offset(y, spread("a scale", scale), spread("an offset", offset)));
  }

 private:
  Precision precision_;
  Reduction split_;
  Shape spread_;
  Shape sizes_;
};

Arrays moments(const NDArray& x, const Axes& axes, bool keepdims) {
  return {mean(x, axes, keepdims), variance(x, axes, 0, keepdims)};
}

void report_running(const NDArray& running, const NDArray& of_batch, double momentum) {
  if (!running.has_data() || !of_batch.has_data()) return;
  // Aliases, which no tape follows.
  RunMode::report({running.alias(), reshape(of_batch.alias(), running.shape()), momentum});
}

NDArray batch_norm(const NDArray& x, const NDArray& scale, const NDArray& offset,
                   const NDArray& running_mean, const NDArray& running_variance, int64_t axis,
                   double epsilon, double momentum, std::optional<bool> training) {
  require_epsilon(epsilon);
  require_fraction("a momentum", momentum);
  if (!running_mean != !running_variance) {
    fail(ErrorCode::kArgument, "expected both a mean and a variance, or neither");
  }
  const Precision precision({x, scale, offset, running_mean, running_variance});
  const Features channels(x, {axis}, precision);
  const NDArray wide = precision.widen(x);
  NDArray centre = channels.spread("a mean", running_mean);
  NDArray spread = channels.spread("a variance", running_variance);

  const bool of_batch = !centre || training.value_or(RunMode::training().value_or(false));
  if (of_batch) centre = mean(wide, channels.split().kept, true);
  const NDArray centred = wide - centre;
  if (of_batch) spread = mean(square(centred), channels.split().kept, true);
  if (of_batch && running_mean && centred.has_data() && x.size() > 0) {
    report_running(running_mean, centre, momentum);
    report_running(running_variance, spread, momentum);
  }
  const NDArray factor =
      scale_and_offset(rsqrt(spread + epsilon), channels.spread("a scale", scale), {});
  return precision.finish(scale_and_offset(centred, factor, channels.spread("an offset", offset)));
}

NDArray normalize_features(const NDArray& x, const NDArray& scale, const NDArray& offset,
                           const Dims& axes, double epsilon, bool centred) {
  require_epsilon(epsilon);
  const Precision precision({x, scale, offset});
  const Features features(x, axes, precision);
  const Reduction& split = features.split();
  const NDArray rows = standardize_rows(split.merged_last(precision.widen(x)), centred, epsilon);
  const Dims order = split.kept + split.reduced;
  Shape ordered;
  for (int64_t axis : order) ordered.push_back(x.dim(axis));
  const NDArray y = move_axes(reshape(rows, ordered), Dims::iota(x.ndim()), order);
  return features.finish(y, scale, offset);
}

NDArray layer_norm(const NDArray& x, const NDArray& scale, const NDArray& offset, const Dims& axes,
                   double epsilon) {
  return normalize_features(x, scale, offset, axes, epsilon, true);
}

NDArray rms_norm(const NDArray& x, const NDArray& scale, const Dims& axes, double epsilon) {
  return normalize_features(x, scale, {}, axes, epsilon, false);
}

NDArray group_norm(const NDArray& x, int64_t groups, const NDArray& scale, const NDArray& offset,
                   int64_t axis, double epsilon) {
  require_epsilon(epsilon);
  if (normalize_axis(axis, x.ndim()) == 0) {
    fail(ErrorCode::kShape, "expected a channel axis after the batch axis, got axis ", axis, " of ",
         x.shape());
  }
  const int64_t channels = x.dim(axis);
  if (groups < 1 || (channels != kUnknown && channels % groups != 0)) {
    fail(ErrorCode::kArgument, "expected a number of groups that divides the ", Shape{channels},
         " channels, got ", groups);
  }
  const Precision precision({x, scale, offset});
  const NDArray by_channel = move_axis(precision.widen(x), axis, 1);
  const int64_t each = element_count(by_channel.shape().from(1));
  const NDArray rows =
      reshape(by_channel, {x.dim(0), groups, each == kUnknown ? kUnknown : each / groups});
  const NDArray y = reshape(standardize_rows(rows, true, epsilon), by_channel.shape());
  return Features(x, {axis}, precision).finish(move_axis(y, 1, axis), scale, offset);
}

constexpr Op kOps[] = {
    {"nn.moments(x: array, axis: ints?, *, keepdims: bool = false) "
     "-> mean: quotient(x), variance: quotient(x)",
     "The mean and the variance over the axes, or over all.", bind<moments>},
    {"nn.batchNorm(x: array, scale: array?, offset: array?, mean: array?, variance: array?, *, "
     "axis: int = -1, epsilon: float = 1e-5, momentum: float = 0.9, training: bool?) "
     "-> y: quotient(x, scale, offset, mean, variance)",
     "Standardises each channel along axis: by the batch's statistics in training, when `fit` also "
     "updates mean and variance, and otherwise by those.",
     bind<batch_norm>, 0, "batchnorm"},
    {"nn.layerNorm(x: array, scale: array?, offset: array?, *, axis: ints = -1, "
     "epsilon: float = 1e-5) -> y: quotient(x, scale, offset)",
     "Standardises over the axes, whose sizes are the shape of scale and offset.",
     bind<layer_norm>},
    {"nn.rmsNorm(x: array, scale: array?, *, axis: ints = -1, epsilon: float = 1e-5) "
     "-> y: quotient(x, scale)",
     "x / sqrt(mean(x²) + epsilon) over the axes, times scale.", bind<rms_norm>},
    {"nn.groupNorm(x: array, groups: int, scale: array?, offset: array?, *, axis: int = -1, "
     "epsilon: float = 1e-5) -> y: quotient(x, scale, offset)",
     "Standardises each example within groups of consecutive channels along axis.",
     bind<group_norm>},
};

}  // namespace

std::span<const Op> normalization_ops() { return kOps; }

}  // namespace nd
