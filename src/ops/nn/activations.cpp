#include <cmath>

#include "array/elements.h"
#include "core/error.h"
#include "core/function_ref.h"
#include "kernels/nn/pointwise.h"
#include "ops/checks.h"
#include "ops/families.h"
#include "ops/nn/operands.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/elementwise/exponential.h"
#include "primitives/elementwise/function.h"
#include "primitives/elementwise/selection.h"
#include "primitives/elementwise/trigonometric.h"
#include "primitives/nn/pointwise.h"
#include "primitives/nn/rows.h"
#include "primitives/shape/views.h"

namespace nd {
namespace {

NDArray in_floats(const NDArray& x, FunctionRef<NDArray(const NDArray&)> function) {
  const Precision precision({x});
  return precision.finish(function(precision.widen(x)));
}

NDArray is_positive(const NDArray& x) { return greater(x, number(0)); }

NDArray relu6(const NDArray& x) { return saturate(astype(x, bool_as_int8(x.dtype())), 0, 6); }

NDArray prelu(const NDArray& x, const NDArray& alpha) {
  require_broadcast_of("alpha", alpha, x.shape());
  const Precision precision({x, alpha});
  const NDArray wide = precision.widen(x);
  return precision.finish(wide * where(is_positive(wide), number(1), precision.widen(alpha)));
}

NDArray leaky_relu(const NDArray& x, double alpha) { return prelu(x, number(alpha)); }

/// scale × x where that is positive, and scale × alpha × (exp(x / width) - 1) elsewhere.
NDArray exponential_unit(const NDArray& given, double alpha, double width, double scale) {
  return in_floats(given, [&](const NDArray& x) {
    const NDArray positive = is_positive(x);
    // Masking the argument keeps an overflow of exp out of the gradient.
    const NDArray rest = except_where(positive, width == 1 ? x : x / width);
    return where(positive, scale == 1 ? x : x * scale, expm1(rest) * (scale * alpha));
  });
}

NDArray elu(const NDArray& x, double alpha) { return exponential_unit(x, alpha, 1, 1); }

NDArray selu(const NDArray& x) {
  return exponential_unit(x, 1.6732632423543772, 1, 1.0507009873554805);
}

NDArray celu(const NDArray& x, double alpha) {
  if (alpha == 0) fail(ErrorCode::kArgument, "expected an alpha other than 0");
  return exponential_unit(x, alpha, alpha, 1);
}

/// x × gate, which is 0 and not NaN at -infinity.
NDArray gated(const NDArray& x, const NDArray& gate) {
  return saturate(x, -kernels::kGateSaturation, INFINITY) * gate;
}

NDArray mish(const NDArray& given) {
  return in_floats(given, [](const NDArray& x) { return gated(x, tanh(softplus(x))); });
}

NDArray log_sigmoid(const NDArray& given) {
  return in_floats(given, [](const NDArray& x) { return -softplus(-x); });
}

NDArray softsign(const NDArray& given) {
  return in_floats(given, [](const NDArray& x) {
    const NDArray finite = saturate(x, -0x1p60, 0x1p60);
    return finite / (abs(finite) + 1);
  });
}

NDArray hard_sigmoid(const NDArray& given, std::optional<double> alpha, double beta) {
  return in_floats(
      given, [&](const NDArray& x) { return saturate((alpha ? x * *alpha : x / 6) + beta, 0, 1); });
}

NDArray hard_swish(const NDArray& given) {
  return in_floats(given, [](const NDArray& x) { return gated(x, hard_sigmoid(x, {}, 0.5)); });
}

NDArray hard_tanh(const NDArray& given, double low, double high) {
  if (!(low <= high)) fail(ErrorCode::kArgument, "expected min <= max, got ", low, " and ", high);
  return in_floats(given, [&](const NDArray& x) { return saturate(x, low, high); });
}

NDArray softmax_along(const NDArray& given, int64_t axis, SoftmaxKind kind) {
  return in_floats(given, [&](const NDArray& x) {
    if (normalize_axis(axis, x.ndim()) + 1 == x.ndim()) return softmax_rows(x, kind);
    return move_axis(softmax_rows(move_axis(x, axis, -1), kind), -1, axis);
  });
}

NDArray softmax(const NDArray& x, int64_t axis) {
  return softmax_along(x, axis, SoftmaxKind::kPlain);
}

NDArray log_softmax(const NDArray& x, int64_t axis) {
  return softmax_along(x, axis, SoftmaxKind::kLog);
}

constexpr Op kOps[] = {
    {"nn.relu(x: array) -> y: x", "max(x, 0), with a gradient of 0 at 0.", bind<relu>, kDirectOut},
    {"nn.relu6(x: array) -> y: numeric(x)", "x limited to [0, 6].", bind<relu6>},
    {"nn.leakyRelu(x: array, alpha: float = 0.01) -> y: quotient(x)",
     "x where it is positive, and alpha × x elsewhere.", bind<leaky_relu>, 0, "lrelu"},
    {"nn.prelu(x: array, alpha: array) -> y: quotient(x, alpha)",
     "`leakyRelu` with slopes that broadcast to x and can be learnt.", bind<prelu>},
    {"nn.elu(x: array, alpha: float = 1) -> y: quotient(x)",
     "x where it is positive, and alpha × (exp(x) − 1) elsewhere.", bind<elu>},
    {"nn.selu(x: array) -> y: quotient(x)", "1.0507 × elu(x, 1.6733), which is self-normalising.",
     bind<selu>},
    {"nn.celu(x: array, alpha: float = 1) -> y: quotient(x)",
     "x where it is positive, and alpha × (exp(x / alpha) − 1) elsewhere.", bind<celu>},
    {"nn.gelu(x: array, *, approximate: bool = false) -> y: quotient(x)",
     "x times the standard normal distribution function, or its approximation by tanh.", bind<gelu>,
     kDirectOut},
    {"nn.silu(x: array) -> y: quotient(x)", "x × sigmoid(x).", bind<silu>, kDirectOut},
    {"nn.swish(x: array) -> y: quotient(x)", "Another name for `silu`.", bind<silu>, kDirectOut},
    {"nn.mish(x: array) -> y: quotient(x)", "x × tanh(softplus(x)).", bind<mish>},
    {"nn.sigmoid(x: array) -> y: float(x)", "Another name for `sigmoid`.", bind<sigmoid>,
     kDirectOut, "=nn_sigmoid"},
    {"nn.tanh(x: array) -> y: float(x)", "Another name for `tanh`.", bind<tanh>, kDirectOut,
     "=nn_tanh"},
    {"nn.softplus(x: array) -> y: float(x)", "Another name for `softplus`.", bind<softplus>,
     kDirectOut, "=nn_softplus"},
    {"nn.logSigmoid(x: array) -> y: quotient(x)", "log(sigmoid(x)), without underflow.",
     bind<log_sigmoid>, 0, "logsigmoid"},
    {"nn.softsign(x: array) -> y: quotient(x)", "x / (1 + abs(x)).", bind<softsign>},
    {"nn.hardSigmoid(x: array, *, alpha: float?, beta: float = 0.5) -> y: quotient(x)",
     "alpha × x + beta, limited to [0, 1]. alpha is 1/6 unless given.", bind<hard_sigmoid>},
    {"nn.hardSwish(x: array) -> y: quotient(x)", "x × hardSigmoid(x).", bind<hard_swish>},
    {"nn.hardTanh(x: array, min: float = -1, max: float = 1) -> y: quotient(x)",
     "x limited to [min, max].", bind<hard_tanh>, 0, "hardtanh"},
    {"nn.softmax(x: array, axis: int = -1) -> y: quotient(x)",
     "exp(x) divided by its sum along the axis, without overflow.", bind<softmax>},
    {"nn.logSoftmax(x: array, axis: int = -1) -> y: quotient(x)",
     "The logarithm of `softmax`, without underflow.", bind<log_softmax>},
};

}  // namespace

std::span<const Op> activation_ops() { return kOps; }

}  // namespace nd
