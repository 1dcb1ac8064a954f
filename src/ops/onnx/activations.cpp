#include "array/elements.h"
#include "ops/checks.h"
#include "ops/nn/operands.h"
#include "ops/onnx/families.h"
#include "ops/registry/call.h"
#include "ops/reshaping.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/elementwise/exponential.h"
#include "primitives/elementwise/selection.h"
#include "primitives/nn/pointwise.h"
#include "primitives/nn/rows.h"
#include "primitives/one_hot.h"
#include "primitives/reduce/reduce.h"
#include "primitives/shape/views.h"

namespace nd::onnx {
namespace {

enum class Approximation : uint8_t { kNone, kTanh };

NDArray gelu_of(const NDArray& x, Approximation approximation) {
  return gelu(x, approximation == Approximation::kTanh);
}

NDArray selu(const NDArray& x, double alpha, double gamma) {
  const Precision precision({x});
  return precision.finish(call("elu", {precision.widen(x), alpha}) * gamma);
}

NDArray swish(const NDArray& x, double alpha) {
  if (alpha == 1) return silu(x);
  const Precision precision({x});
  const NDArray wide = precision.widen(x);
  return precision.finish(wide * sigmoid(wide * alpha));
}

NDArray thresholded_relu(const NDArray& x, double alpha) {
  return only_where(greater(x, scalar(alpha, DType::kFloat32)), x);
}

NDArray shrink(const NDArray& x, double bias, double lambd) {
  const Precision precision({x});
  const NDArray wide = precision.widen(x);
  const NDArray upper = only_where(greater(wide, number(lambd)), wide - bias);
  return astype(where(less(wide, number(-lambd)), wide + bias, upper), x.dtype());
}

/// Before opset 7, a vector of slopes runs along the channels.
NDArray prelu(const NDArray& x, const NDArray& given, int64_t opset) {
  const bool by_channel = opset < 7 && given.ndim() == 1 && x.ndim() > 1;
  const NDArray slope = by_channel ? along_axis(given, 1, x.ndim()) : given;
  require_broadcast_of("a slope", slope, x.shape());
  return is_float(x.dtype()) ? call("prelu", {x, slope}) : where(less(x, number(0)), x * slope, x);
}

/// Before opset 13, all axes from `axis` on count as one.
NDArray flat_softmax(const NDArray& x, int64_t axis, SoftmaxKind kind) {
  const Precision precision({x});
  const NDArray rows = merged_from(precision.widen(x), normalize_axis(axis, x.ndim()));
  return precision.finish(reshape(softmax_rows(rows, kind), x.shape()));
}

NDArray softmax(const NDArray& x, int64_t axis) {
  return flat_softmax(x, axis, SoftmaxKind::kPlain);
}

NDArray log_softmax(const NDArray& x, int64_t axis) {
  return flat_softmax(x, axis, SoftmaxKind::kLog);
}

NDArray hardmax(const NDArray& x, std::optional<int64_t> given_axis, int64_t opset) {
  const size_t axis = normalize_axis(given_axis.value_or(opset < 13 ? 1 : -1), x.ndim());
  if (x.size() == 0) return x;
  const NDArray rows = opset < 13 ? merged_from(x, axis) : x;
  return reshape(mark_indices(argmax(rows, axis), rows.dim(axis), axis, scalar(1, x.dtype()),
                              scalar(0, x.dtype()), false),
                 x.shape());
}

constexpr Op kOps[] = {
    {"onnx.Gelu(x: array, *, approximate: 'none'|'tanh' = 'none') -> y: quotient(x)", "",
     bind<gelu_of>, kAnySizes, "gelu"},
    {"onnx.Selu(x: array, *, alpha: float = 1.6732631921768188, gamma: float = 1.0507010221481323) "
     "-> y: quotient(x)",
     "", bind<selu>, kAnySizes, "selu"},
    {"onnx.Swish(x: array, *, alpha: float = 1) -> y: quotient(x)", "", bind<swish>, kAnySizes,
     "swish"},
    {"onnx.ThresholdedRelu(x: array, *, alpha: float = 1) -> y: x", "", bind<thresholded_relu>,
     kAnySizes},
    {"onnx.Shrink(x: array, *, bias: float = 0, lambd: float = 0.5) -> y: x", "", bind<shrink>,
     kAnySizes},
    {"onnx.PRelu(x: array, slope: array, *, opset: int) -> y: promote(x, slope)", "", bind<prelu>,
     kAnySizes, "prelu"},
    {"onnx.Softmax(x: array, *, axis: int = 1) -> y: quotient(x)", "", bind<softmax>, kAnySizes,
     "softmax"},
    {"onnx.LogSoftmax(x: array, *, axis: int = 1) -> y: quotient(x)", "", bind<log_softmax>,
     kAnySizes, "log_softmax"},
    {"onnx.Hardmax(x: array, *, axis: int?, opset: int) -> y: x", "", bind<hardmax>, kAnySizes},
};

}  // namespace

std::span<const Op> activation_ops() { return kOps; }

}  // namespace nd::onnx
