#include "ops/nn/normalization.h"

#include "array/apply.h"
#include "array/elements.h"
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
#include "primitives/shape/pad.h"
#include "primitives/shape/views.h"

namespace nd {
namespace {

void require_epsilon(double epsilon) {
  if (epsilon >= 0) return;
  fail(ErrorCode::kArgument, "expected an epsilon of 0 or more, got ", epsilon);
}

NDArray finish(const NDArray& y, const Features& features, const NDArray& scale,
               const NDArray& offset, const Precision& precision) {
  return precision.finish(scale_and_offset(y, features.align("a scale", precision.widen(scale)),
                                           features.align("an offset", precision.widen(offset))));
}

void report_running(const NDArray& running, const NDArray& of_batch, double momentum) {
  if (!running.has_data() || !of_batch.has_data()) return;
  // Aliases, which no tape follows.
  RunMode::report({running.alias(), of_batch.alias(), momentum});
}

}  // namespace

BatchNormResult normalize_channels(const NDArray& x, const Features& channels, const NDArray& scale,
                                   const NDArray& offset, const Moments& moments, double epsilon,
                                   bool folds_mean) {
  const bool of_batch = !moments.mean;
  const bool folds = folds_mean && !of_batch;
  Moments used = moments;
  if (of_batch) used.mean = mean(x, channels.other_axes());
  const NDArray centre = channels.align("a mean", used.mean);
  const NDArray centred = folds ? x : x - centre;
  if (of_batch) used.variance = mean(square(centred), channels.other_axes());
  const NDArray gain =
      scale_and_offset(rsqrt(channels.align("a variance", used.variance) + epsilon),
                       channels.align("a scale", scale), {});
  const NDArray bias = channels.align("an offset", offset);
  return {scale_and_offset(centred, gain, folds ? bias - centre * gain : bias), used};
}

BatchNormResult batch_norm(const NDArray& x, const NDArray& scale, const NDArray& offset,
                           const Moments& running, int64_t axis, double epsilon, double momentum,
                           std::optional<bool> training) {
  require_epsilon(epsilon);
  require_fraction("a momentum", momentum);
  if (!running.mean != !running.variance) {
    fail(ErrorCode::kArgument, "expected both a mean and a variance, or neither");
  }
  const Precision precision({x, scale, offset, running.mean, running.variance});
  const Features channels(x, {axis});
  require_shape_of("a mean", running.mean, channels.sizes());
  require_shape_of("a variance", running.variance, channels.sizes());
  const bool of_batch = !running.mean || training.value_or(RunMode::training().value_or(false));
  const Moments given =
      of_batch ? Moments()
               : Moments{precision.widen(running.mean), precision.widen(running.variance)};
  const auto [y, used] = normalize_channels(precision.widen(x), channels, precision.widen(scale),
                                            precision.widen(offset), given, epsilon);
  if (of_batch && running.mean && x.size() > 0) {
    report_running(running.mean, used.mean, momentum);
    report_running(running.variance, used.variance, momentum);
  }
  return {precision.finish(y), used};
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
  return finish(move_axis(y, 1, axis), Features(x, {axis}), scale, offset, precision);
}

NDArray LocalResponse::operator()(const NDArray& x, size_t axis) const {
  const int64_t channels = x.shape()[axis];
  if (inferring() || x.size() == 0) return identity(x);
  // Reaching further would add only zeros.
  Dims widths = Dims::filled(2 * x.ndim(), 0);
  widths[2 * axis] = std::min(before, channels - 1);
  widths[2 * axis + 1] = std::min(after, channels - 1);
  const NDArray squares = pad(square(x), widths, PadMode::kConstant, scalar(0, x.dtype()));
  NDArray sum = narrow(squares, axis, 0, channels);
  for (int64_t first = 1; first + channels <= squares.shape()[axis]; ++first) {
    sum = sum + narrow(squares, axis, first, channels);
  }
  return x * pow((divisor == 1 ? sum : sum / divisor) * alpha + bias, number(-beta));
}

NDArray local_response_norm(const NDArray& x, int64_t size, bool leans_before, double alpha,
                            double beta, double bias, int64_t axis) {
  if (size < 1) fail(ErrorCode::kArgument, "expected a size of 1 or more, got ", size);
  const int64_t before = (leans_before ? size : size - 1) / 2;
  const LocalResponse normalize{before, size - 1 - before, static_cast<double>(size), alpha, beta,
                                bias};
  const Precision precision({x});
  return precision.finish(normalize(precision.widen(x), normalize_axis(axis, x.ndim())));
}

namespace {

NDArray batch_norm_op(const NDArray& x, const NDArray& scale, const NDArray& offset,
                      const NDArray& mean, const NDArray& variance, int64_t axis, double epsilon,
                      double momentum, std::optional<bool> training) {
  return batch_norm(x, scale, offset, {mean, variance}, axis, epsilon, momentum, training).y;
}

NDArray local_response_op(const NDArray& x, int64_t size, double alpha, double beta, double k,
                          int64_t axis) {
  return local_response_norm(x, size, true, alpha, beta, k, axis);
}

Arrays moments(const NDArray& x, const Axes& axes, bool keepdims) {
  return {mean(x, axes, keepdims), variance(x, axes, 0, keepdims)};
}

NDArray normalize_features(const NDArray& x, const NDArray& scale, const NDArray& offset,
                           const Dims& axes, double epsilon, bool centred) {
  require_epsilon(epsilon);
  const Precision precision({x, scale, offset});
  const Features features(x, axes);
  const Reduction& split = features.split();
  const NDArray rows = standardize_rows(split.merged_last(precision.widen(x)), centred, epsilon);
  const Dims order = split.kept + split.reduced;
  Shape ordered;
  for (int64_t axis : order) ordered.push_back(x.dim(axis));
  const NDArray y = move_axes(reshape(rows, ordered), Dims::iota(x.ndim()), order);
  return finish(y, features, scale, offset, precision);
}

NDArray layer_norm(const NDArray& x, const NDArray& scale, const NDArray& offset, const Dims& axes,
                   double epsilon) {
  return normalize_features(x, scale, offset, axes, epsilon, true);
}

NDArray rms_norm(const NDArray& x, const NDArray& scale, const Dims& axes, double epsilon) {
  return normalize_features(x, scale, {}, axes, epsilon, false);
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
     bind<batch_norm_op>, kVaries},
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
    {"nn.localResponseNorm(x: array, size: int, *, alpha: float = 1e-4, beta: float = 0.75, "
     "k: float = 1, axis: int = -1) -> y: quotient(x)",
     "x / (k + alpha × mean(x²))^beta, where the mean is over size neighbouring channels along "
     "axis, with zeros beyond the ends.",
     bind<local_response_op>},
};

}  // namespace

std::span<const Op> normalization_ops() { return kOps; }

}  // namespace nd
