// Activations, and the derivatives that SameDiff exposes. Slopes at kinks are ND4J's.
#include <cmath>
#include <numbers>

#include "array/elements.h"
#include "core/error.h"
#include "ops/checks.h"
#include "ops/nd4j/row.h"
#include "ops/nn/operands.h"
#include "ops/registry/call.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/elementwise/exponential.h"
#include "primitives/elementwise/selection.h"
#include "primitives/elementwise/trigonometric.h"
#include "primitives/nn/pointwise.h"
#include "primitives/reduce/reduce.h"
#include "primitives/shape/join.h"
#include "primitives/shape/views.h"

namespace nd::nd4j {
namespace {

/// The operand of a scalar op, in the dtype of the first input.
NDArray scalar_operand(OpCall& call, double fallback) {
  if (!call.has(1)) return scalar(call.t(0, fallback), call.dtype_of(0));
  return astype(reshape(call[1], {}), call.dtype_of(0));
}

NDArray rectify(OpCall& call) {
  if (!call.has(1) && call.t(0, 0) == 0) return relu(call[0]);
  const NDArray cutoff = scalar_operand(call, 0);
  return where(less_equal(call[0], cutoff), cutoff, call[0]);
}

NDArray rectify_to_six(OpCall& call) {
  if (!call.has(1)) return saturate(call[0], std::fmin(call.t(0, 0), 6), 6);
  return saturate(rectify(call), -INFINITY, 6);
}

NDArray leaky_slope(const NDArray& x, const NDArray& alpha) {
  return where(less(x, number(0)), alpha, scalar(1, alpha.dtype()));
}

NDArray leaky_slope(OpCall& call) { return leaky_slope(call[0], scalar_operand(call, 0.01)); }

/// alpha has an element for each of an example's, but for the axes that the iArgs name.
NDArray parametric_relu(OpCall& call) {
  const NDArray& x = call[0];
  require_min_rank_of("the input", x, 2);
  Shape shape = x.shape();
  shape[0] = 1;
  for (const int64_t axis : call.ints()) shape[normalize_axis(axis, x.ndim())] = 1;
  if (!sizes_agree(call[1].size(), element_count(shape))) {
    fail(ErrorCode::kShape, "expected alpha to fill the shape ", shape.from(1), ", got ",
         call[1].shape());
  }
  return x * leaky_slope(x, reshape(astype(call[1], x.dtype()), shape));
}

/// The 16-bit floats are rounded once.
template <NDArray (*kFunction)(const NDArray&)>
NDArray widened(const NDArray& x) {
  return astype(kFunction(astype(x, widen_half(x.dtype()))), x.dtype());
}

// ND4J holds the slopes of these two gates in float32.
NDArray sigmoid_gelu(const NDArray& x) { return x * sigmoid(x * double{1.702F}); }
NDArray hard_sigmoid(const NDArray& x) {
  return clip(x * double{0.2F} + 0.5, number(0), number(1));
}

/// ND4J cubes the coefficient along with x.
NDArray tanh_gelu(const NDArray& x) {
  const NDArray scaled = x * 0.044715;
  const double gain = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  return x * sigmoid((x + square(scaled) * scaled) * (2 * gain));
}

NDArray softsign_slope(const NDArray& x) { return 1 / square(abs(x) + 1); }

/// Input 1, which is the gradient for the result.
NDArray incoming(OpCall& call) {
  require_shape_of("a gradient", call[1], call[0].shape());
  return astype(call[1], call.dtype_of(0));
}

NDArray sigmoid_gradient(OpCall& call) {
  return sigmoid(call[0]) * sigmoid(-call[0]) * incoming(call);
}

NDArray along_classes(const char* op, OpCall& call) {
  const NDArray& x = call[0];
  return reshape(nd::call(op, {with_leading_axes(x, 1), call.i(0, -1)}), x.shape());
}

NDArray softmax_gradient(OpCall& call) {
  const NDArray y = along_classes("softmax", call);
  const NDArray gradient = incoming(call);
  return y * (gradient - sum(y * gradient, Dims{call.i(0, -1)}, true));
}

constexpr Row kRows[] = {
    {"relu", rectify},
    {"relu6", rectify_to_six},
    {"leakyrelu", [](OpCall& call) { return call[0] * leaky_slope(call); }, kFloats},
    {"leakyreluderivative", [](OpCall& call) { return leaky_slope(call); }, kFloats},
    {"prelu", parametric_relu, kFloats},
    {"crelu", [](const NDArray& x) { return relu(concat({x, -x}, -1)); }, kFloats},
    {"elu", [](OpCall& call) { return nd::call("elu", {call[0], call.t(0, 1)}); }, kFloats},
    {"selu", [](const NDArray& x) { return call("selu", {x}); }, kFloats},
    {"gelu", widened<sigmoid_gelu>, kFloats},
    {"precise_gelu", widened<tanh_gelu>, kFloats},
    {"swish", silu, kFloats},
    {"sigmoid", sigmoid, kFloats},
    {"sigmoid_bp", sigmoid_gradient, kFloats},
    {"logsigmoid", [](const NDArray& x) { return -softplus(-x); }, kFloats},
    {"hard_sigmoid", widened<hard_sigmoid>, kFloats},
    {"hardtanh", [](const NDArray& x) { return clip(x, number(-1), number(1)); }, kFloats},
    {"hardtanhderivative",
     [](const NDArray& x) { return astype(less_equal(abs(x), number(1)), x.dtype()); }, kFloats},
    {"softplus", softplus, kFloats},
    {"softsign", [](const NDArray& x) { return call("softsign", {x}); }, kFloats},
    {"softsignderivative", widened<softsign_slope>, kFloats},
    {"softmax", [](OpCall& call) { return along_classes("softmax", call); }, kFloats},
    {"softmax_bp", softmax_gradient, kFloats},
    {"log_softmax", [](OpCall& call) { return along_classes("log_softmax", call); }, kFloats},
};

}  // namespace

Rows activation_rows() { return kRows; }

}  // namespace nd::nd4j
