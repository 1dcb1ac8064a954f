// What onnxruntime's optimiser makes of a layer and the steps around it.
#include "array/elements.h"
#include "core/error.h"
#include "ops/checks.h"
#include "ops/nn/convolution.h"
#include "ops/nn/operands.h"
#include "ops/onnx/families.h"
#include "ops/onnx/layers.h"
#include "ops/onnx/window_attributes.h"
#include "ops/registry/call.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/elementwise/exponential.h"
#include "primitives/elementwise/selection.h"
#include "primitives/elementwise/trigonometric.h"
#include "primitives/index/gather.h"
#include "primitives/index/sequence.h"
#include "primitives/linalg/matmul.h"
#include "primitives/nn/pointwise.h"
#include "primitives/nn/rows.h"
#include "primitives/reduce/reduce.h"
#include "primitives/reduce/statistics.h"
#include "primitives/shape/views.h"

namespace nd::onnx {
namespace {

/// x plus a bias along its last axis, or null, in the working dtype.
NDArray with_bias(const Precision& precision, const NDArray& x, const NDArray& bias) {
  require_min_rank_of("an input", x, 1);
  require_shape_of("a bias", bias, {x.dim(-1)});
  return bias ? precision.widen(x) + precision.widen(bias) : precision.widen(x);
}

NDArray gelu_after_bias(const NDArray& x, const NDArray& bias, bool approximate) {
  const Precision precision({x});
  return precision.finish(gelu(with_bias(precision, x, bias), approximate));
}

NDArray bias_gelu(const NDArray& x, const NDArray& bias) { return gelu_after_bias(x, bias, false); }
NDArray fast_gelu(const NDArray& x, const NDArray& bias) { return gelu_after_bias(x, bias, true); }

NDArray normalized(const Precision& precision, const NDArray& x, const NDArray& gamma,
                   const NDArray& beta, bool centred, double epsilon) {
  require_shape_of("gamma", gamma, {x.dim(-1)});
  require_shape_of("beta", beta, {x.dim(-1)});
  return precision.finish(scale_and_offset(standardize_rows(x, centred, epsilon),
                                           precision.widen(gamma), precision.widen(beta)));
}

/// Most nodes want the sum but not the two statistics before it, which are then left null.
Arrays skip_norm(const NDArray& x, const NDArray& skip, const NDArray& gamma, const NDArray& beta,
                 const NDArray& bias, double epsilon, bool has_statistics, bool centred) {
  const Precision precision({x});
  require_broadcast_of("skip", skip, x.shape());
  const NDArray total = with_bias(precision, precision.widen(x) + precision.widen(skip), bias);
  Arrays results = {
      normalized(precision, total, gamma, beta, centred, epsilon), {}, {}, precision.finish(total)};
  if (!has_statistics) return results;
  const NDArray average = mean(total, Dims{-1}, true);
  const NDArray centre = centred ? average : filled(average.shape(), 0.0, average.dtype());
  results[1] = astype(centre, DType::kFloat32);
  results[2] =
      astype(rsqrt(mean(square(total - centre), Dims{-1}, true) + epsilon), DType::kFloat32);
  return results;
}

Arrays skip_layer_norm(const NDArray& x, const NDArray& skip, const NDArray& gamma,
                       const NDArray& beta, const NDArray& bias, double epsilon,
                       bool has_statistics) {
  return skip_norm(x, skip, gamma, beta, bias, epsilon, has_statistics, true);
}

Arrays skip_rms_norm(const NDArray& x, const NDArray& skip, const NDArray& gamma,
                     const NDArray& bias, double epsilon, bool has_statistics) {
  return skip_norm(x, skip, gamma, {}, bias, epsilon, has_statistics, false);
}

/// `mask_index_type` only says whether the second result is wanted.
Arrays embed_layer_norm(const NDArray& words, const NDArray& segments, const NDArray& word_table,
                        const NDArray& position_table, const NDArray& segment_table,
                        const NDArray& gamma, const NDArray& beta, const NDArray& mask,
                        const NDArray& positions, double epsilon, int64_t /*mask_index_type*/) {
  if (!segments != !segment_table) {
    fail(ErrorCode::kArgument, "expected both segment_ids and segment_embedding, or neither");
  }
  require_axes_of("input_ids", words, 2, "[batch, length]");
  require_axes_of("a word_embedding", word_table, 2, "[words, hidden]");
  require_shape_of("a mask", mask, words.shape());
  const Precision precision({word_table});
  const auto rows = [&](const char* role, const NDArray& table, const NDArray& ids) {
    require_shape_of("an embedding", table, {kUnknown, word_table.dim(1)});
    require_broadcast_of(role, ids, words.shape());
    return precision.widen(take(table, as_indices_below(table.dim(0), ids, role), 0));
  };
  NDArray total =
      rows("input_ids", word_table, words) +
      rows("positions", position_table, positions ? positions : iota(words.dim(1), DType::kInt32));
  if (segments) total = total + rows("segment_ids", segment_table, segments);
  return {normalized(precision, total, gamma, beta, true, epsilon),
          mask ? sum_in(DType::kInt32, equal(mask, number(1)), Dims{1}, false)
               : filled({words.dim(0)}, 0.0, DType::kInt32),
          precision.finish(total)};
}

#define ND_ACTIVATIONS "activation: ''|'Relu'|'Tanh'|'Sigmoid'|'LeakyRelu'|'HardSigmoid'|"

/// The two op types share the first choices. kClip is FusedConv's last.
enum class Activation : uint8_t {
  kNone,
  kRelu,
  kTanh,
  kSigmoid,
  kLeakyRelu,
  kHardSigmoid,
  kSoftplus,
  kSoftsign,
  kElu,
  kSelu,
  kThresholdedRelu,
  kScaledTanh,
  kParametricSoftplus,
  kClip
};

/// `parameter(i)` gives alpha, beta or gamma.
NDArray activated(const NDArray& x, Activation activation, FunctionRef<double(size_t)> parameter) {
  switch (activation) {
    case Activation::kNone:
      return x;
    case Activation::kRelu:
      return relu(x);
    case Activation::kTanh:
      return tanh(x);
    case Activation::kSigmoid:
      return sigmoid(x);
    case Activation::kLeakyRelu:
      return call("leaky_relu", {x, parameter(0)});
    case Activation::kHardSigmoid:
      return saturate(x * parameter(0) + parameter(1), 0, 1);
    case Activation::kSoftplus:
      return softplus(x);
    case Activation::kSoftsign:
      return call("softsign", {x});
    case Activation::kElu:
      return call("elu", {x, parameter(0)});
    case Activation::kSelu:
      return call("elu", {x, parameter(0)}) * parameter(2);
    case Activation::kThresholdedRelu:
      return only_where(greater(x, number(parameter(0))), x);
    case Activation::kScaledTanh:
      return tanh(x * parameter(1)) * parameter(0);
    case Activation::kParametricSoftplus:
      return softplus(x * parameter(1)) * parameter(0);
    case Activation::kClip:
      break;
  }
  return clip(x, number(parameter(0)), number(parameter(1)));
}

NDArray fused_conv(const NDArray& x, const NDArray& weights, const NDArray& bias,
                   const NDArray& addend, Activation activation,
                   const std::optional<std::vector<double>>& parameters, int64_t groups,
                   const Arguments& arguments) {
  const NDArray y = convolution(ConvolutionKind::kPlain, x, weights, bias,
                                window_for(arguments, x, weights), groups);
  require_shape_of("Z", addend, y.shape());
  if (activation > Activation::kHardSigmoid) activation = Activation::kClip;
  return activated(addend ? y + addend : y, activation, [&](size_t i) {
    if (parameters && i < parameters->size()) return (*parameters)[i];
    fail(ErrorCode::kArgument, "expected more activation_params for this activation");
  });
}

NDArray fused_gemm(const NDArray& a, const NDArray& b, const NDArray& c, double alpha, double beta,
                   bool transpose_a, bool transpose_b, Activation activation,
                   const Arguments& arguments) {
  return activated(gemm(a, b, c, alpha, beta, transpose_a, transpose_b), activation, [&](size_t i) {
    constexpr const char* kNames[] = {"activation_alpha", "activation_beta", "activation_gamma"};
    if (const std::optional<double> value = arguments.named<double>(kNames[i])) return *value;
    fail(ErrorCode::kArgument, "expected an ", kNames[i], " for this activation");
  });
}

NDArray fused_matmul(const NDArray& a, const NDArray& b, double alpha, bool transpose_a,
                     bool transpose_b, bool rows_first_a, bool rows_first_b) {
  const auto operand = [](NDArray x, bool rows_first, bool transposes) {
    if (rows_first) require_min_rank_of("an operand with transBatch", x, 3);
    if (rows_first) x = move_axis(x, 0, -2);
    return transposes && x.ndim() > 1 ? swap_axes(x, -1, -2) : x;
  };
  const NDArray y = matmul(astype(operand(a, rows_first_a, transpose_a), widen_half(a.dtype())),
                           operand(b, rows_first_b, transpose_b));
  return astype(alpha == 1 ? y : y * alpha, a.dtype());
}

#define ND_SKIP_RESULTS                                                                     \
  "bias: array?, *, epsilon: float = 1e-12, has_statistics: bool) -> y: x, mean: float32, " \
  "inv_std_var: float32, sum: x"

constexpr Op kOps[] = {
    {"onnx.com.microsoft.BiasGelu(x: array, bias: array) -> y: x", "", bind<bias_gelu>, kAnySizes,
     "gelu"},
    {"onnx.com.microsoft.FastGelu(x: array, bias: array?) -> y: x", "", bind<fast_gelu>, kAnySizes,
     "gelu"},
    {"onnx.com.microsoft.SkipLayerNormalization(x: array, skip: array, gamma: array, "
     "beta: array?, " ND_SKIP_RESULTS,
     "", bind<skip_layer_norm>, kAnySizes, "layer_norm"},
    {"onnx.com.microsoft.SkipSimplifiedLayerNormalization(x: array, skip: array, "
     "gamma: array, " ND_SKIP_RESULTS,
     "", bind<skip_rms_norm>, kAnySizes, "rms_norm"},
    {"onnx.com.microsoft.EmbedLayerNormalization(input_ids: indices, segment_ids: indices?, "
     "word_embedding: array, position_embedding: array, segment_embedding: array?, gamma: array, "
     "beta: array, mask: indices?, position_ids: indices?, *, epsilon: float = 1e-12, "
     "mask_index_type: int = 1) -> y: word_embedding, mask_index: int32, sum: word_embedding",
     "", bind<embed_layer_norm>, kAnySizes},
    {"onnx.com.microsoft.FusedConv(x: array, weights: array, bias: array?, z: array?, "
     "*, " ND_ACTIVATIONS "'Clip' = '', activation_params: floats?, group: int = 1, " ND_ONNX_WINDOW
     ") -> y: x",
     kWindowLimit, bind<fused_conv>, kAnySizes, "conv2d"},
    {"onnx.com.microsoft.FusedGemm(a: array, b: array, c: array?, *, alpha: float = 1, "
     "beta: float = 1, transA: bool = false, transB: bool = false, " ND_ACTIVATIONS
     "'Softplus'|'Softsign'|'Elu'|'Selu'|'ThresholdedRelu'|'ScaledTanh'|'ParametricSoftplus' = '', "
     "activation_alpha: float?, activation_beta: float?, activation_gamma: float?) -> y: a",
     "", bind<fused_gemm>, kAnySizes, "matmul"},
    {"onnx.com.microsoft.FusedMatMul(a: array, b: array, *, alpha: float = 1, "
     "transA: bool = false, transB: bool = false, transBatchA: bool = false, "
     "transBatchB: bool = false) -> y: a",
     "", bind<fused_matmul>, kAnySizes, "matmul"},
};

#undef ND_ACTIVATIONS
#undef ND_SKIP_RESULTS

}  // namespace

std::span<const Op> fused_layer_ops() { return kOps; }

}  // namespace nd::onnx
