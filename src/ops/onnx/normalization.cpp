#include "ops/nn/normalization.h"

#include "array/elements.h"
#include "array/promotion.h"
#include "core/error.h"
#include "ops/checks.h"
#include "ops/nn/operands.h"
#include "ops/onnx/families.h"
#include "ops/onnx/lp_norm.h"
#include "ops/reshaping.h"
#include "ops/sizes.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/elementwise/exponential.h"
#include "primitives/elementwise/selection.h"
#include "primitives/nn/pointwise.h"
#include "primitives/nn/rows.h"
#include "primitives/reduce/reduce.h"
#include "primitives/reduce/statistics.h"
#include "primitives/shape/views.h"

namespace nd::onnx {
namespace {

/// Each opset says in its own way whether the batch's statistics are used.
Arrays batch_norm(const NDArray& given, const NDArray& scale, const NDArray& offset,
                  const NDArray& running_mean, const NDArray& running_variance, double epsilon,
                  double momentum, bool training_mode, bool is_test, bool spatial, int64_t opset,
                  int64_t outputs) {
  const bool training = opset < 7 ? !is_test : opset < 14 ? outputs > 1 : training_mode;
  if (outputs > 1 && !training) {
    fail(ErrorCode::kArgument, "expected one output outside training mode, got ", outputs);
  }
  // A vector is one channel. Without `spatial`, each element of an example is a channel.
  const bool flattens = given.ndim() == 1 || (!spatial && given.ndim() > 2);
  const NDArray x = flattens ? merged_from(given, 1) : given;
  Arrays parameters = {scale, offset, running_mean, running_variance};
  for (NDArray& parameter : parameters) parameter = flattens ? ravel(parameter) : parameter;
  const auto [y, moments] =
      nd::batch_norm(x, parameters[0], parameters[1], {parameters[2], parameters[3]}, 1, epsilon,
                     momentum, training);
  Arrays results = {astype(flattens ? reshape(y, given.shape()) : y, given.dtype())};
  if (outputs == 1) return results;

  const Precision precision({x, running_mean});
  results.resize(5);
  for (size_t i = 0; i < 2; ++i) {
    const NDArray& running = i == 0 ? running_mean : running_variance;
    const NDArray fresh = reshape(i == 0 ? moments.mean : moments.variance, running.shape());
    results[1 + i] =
        astype(precision.widen(running) * momentum + fresh * (1 - momentum), running.dtype());
    results[3 + i] = astype(fresh, running.dtype());
  }
  return results;
}

NDArray at_least(DType stash, const NDArray& x) {
  return astype(x, widen_half(promote(statistic_dtype(x.dtype()), stash)));
}

NDArray in_groups(const NDArray& x, int64_t groups, const NDArray& scale, const NDArray& offset,
                  double epsilon) {
  return nd::group_norm(x, groups, scale, offset, 1, epsilon);
}

NDArray instance_norm(const NDArray& x, const NDArray& scale, const NDArray& offset,
                      double epsilon) {
  return astype(in_groups(x, known_size(scale.size()), scale, offset, epsilon), x.dtype());
}

/// Before opset 21, scale and offset have a value for each group.
NDArray group_norm(const NDArray& x, const NDArray& scale, const NDArray& offset, int64_t groups,
                   double epsilon, DType stash, int64_t opset) {
  NDArray wide = at_least(stash, x);
  if (opset < 21) wide = split_axis(wide, normalize_axis(1, x.ndim()), groups, "a num_groups");
  return astype(reshape(in_groups(wide, groups, scale, offset, epsilon), x.shape()), x.dtype());
}

/// Over the axes from `axis` on. The scale and offset broadcast to x.
NDArray standardize_from(size_t axis, const NDArray& x, const NDArray& scale, const NDArray& offset,
                         bool centred, double epsilon) {
  require_broadcast_of("a scale", scale, x.shape());
  require_broadcast_of("a bias", offset, x.shape());
  const NDArray rows = standardize_rows(merged_from(x, axis), centred, epsilon);
  return scale_and_offset(reshape(rows, x.shape()), scale, offset);
}

Arrays layer_norm(const NDArray& x, const NDArray& scale, const NDArray& offset, int64_t given_axis,
                  double epsilon, DType stash, int64_t outputs) {
  const size_t axis = normalize_axis(given_axis, x.ndim());
  const NDArray wide = at_least(stash, x);
  const NDArray y = astype(standardize_from(axis, wide, scale, offset, true, epsilon), x.dtype());
  if (outputs == 1) return {y};
  const Dims axes = Dims::iota(x.ndim()).from(axis);
  return {y, astype(mean(wide, axes, true), stash),
          astype(rsqrt(variance(wide, axes, 0, true) + epsilon), stash)};
}

NDArray rms_norm(const NDArray& x, const NDArray& scale, int64_t axis, double epsilon,
                 DType stash) {
  return astype(standardize_from(normalize_axis(axis, x.ndim()), at_least(stash, x), scale, {},
                                 false, epsilon),
                scale.dtype());
}

/// onnxruntime's earlier name for it, which also gives 1 / the root.
Arrays simplified_layer_norm(const NDArray& x, const NDArray& scale, int64_t axis, double epsilon,
                             DType stash, int64_t outputs) {
  const NDArray y = rms_norm(x, scale, axis, epsilon, stash);
  if (outputs == 1) return {y};
  const Dims axes = Dims::iota(x.ndim()).from(normalize_axis(axis, x.ndim()));
  return {y, astype(rsqrt(mean(square(at_least(stash, x)), axes, true) + epsilon), stash)};
}

NDArray lp_normalize(const NDArray& given, int64_t axis, int64_t p) {
  const Precision precision({given});
  const NDArray x = precision.widen(given);
  const NDArray norm = lp_norm(x, p, [&](const NDArray& z) { return sum(z, Dims{axis}, true); });
  return precision.finish(x / where(equal(norm, number(0)), number(1), norm));
}

NDArray mean_variance_normalize(const NDArray& given, const Dims& axes) {
  const Precision precision({given});
  const NDArray x = precision.widen(given);
  const Axes over = axes.empty() ? Axes() : axes;
  return precision.finish((x - mean(x, over, true)) /
                          (standard_deviation(x, over, 0, true) + 1e-9));
}

NDArray local_response(const NDArray& x, int64_t size, double alpha, double beta, double bias) {
  return local_response_norm(x, size, false, alpha, beta, bias, 1);
}

constexpr Op kOps[] = {
    {"onnx.BatchNormalization(x: array, scale: array, bias: array, fixed input_mean: array, "
     "fixed input_var: array, *, epsilon: float = 1e-5, momentum: float = 0.9, "
     "training_mode: bool = false, is_test: bool = false, spatial: bool = true, opset: int, "
     "outputs: int) -> y: x, running_mean: input_mean, running_var: input_var, "
     "saved_mean: input_mean, saved_var: input_var",
     "", bind<batch_norm>, kAnySizes, "batch_norm"},
    {"onnx.InstanceNormalization(x: array, scale: array, bias: array, *, epsilon: float = 1e-5) "
     "-> y: x",
     "", bind<instance_norm>, kAnySizes, "group_norm"},
    {"onnx.GroupNormalization(x: array, scale: array, bias: array, *, num_groups: int, "
     "epsilon: float = 1e-5, stash_type: dtype = float32, opset: int) -> y: x",
     "", bind<group_norm>, kAnySizes, "group_norm"},
    {"onnx.LayerNormalization(x: array, scale: array, bias: array?, *, axis: int = -1, "
     "epsilon: float = 1e-5, stash_type: dtype = float32, outputs: int) -> y: x, "
     "mean: stash_type, inv_std_dev: stash_type",
     "", bind<layer_norm>, kAnySizes, "layer_norm"},
    {"onnx.RMSNormalization(x: array, scale: array, *, axis: int = -1, epsilon: float = 1e-5, "
     "stash_type: dtype = float32) -> y: scale",
     "", bind<rms_norm>, kAnySizes, "rms_norm"},
    {"onnx.SimplifiedLayerNormalization(x: array, scale: array, *, axis: int = -1, "
     "epsilon: float = 1e-5, stash_type: dtype = float32, outputs: int) -> y: scale, "
     "inv_std_var: stash_type",
     "", bind<simplified_layer_norm>, kAnySizes, "rms_norm"},
    {"onnx.LpNormalization(x: array, *, axis: int = -1, p: int = 2) -> y: quotient(x)", "",
     bind<lp_normalize>, kAnySizes},
    {"onnx.MeanVarianceNormalization(x: array, *, axes: ints = [0, 2, 3]) -> y: quotient(x)", "",
     bind<mean_variance_normalize>, kAnySizes},
    {"onnx.LRN(x: array, *, size: int, alpha: float = 1e-4, beta: float = 0.75, bias: float = 1) "
     "-> y: quotient(x)",
     "", bind<local_response>, kAnySizes, "local_response_norm"},
};

}  // namespace

std::span<const Op> normalization_ops() { return kOps; }

}  // namespace nd::onnx
