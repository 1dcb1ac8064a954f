#include "primitives/nn/pointwise.h"

#include <numbers>

#include "array/elements.h"
#include "kernels/elementwise/arithmetic.h"
#include "kernels/nn/pointwise.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/elementwise/exponential.h"
#include "primitives/elementwise/function.h"
#include "primitives/elementwise/logic.h"
#include "primitives/elementwise/map.h"
#include "primitives/elementwise/selection.h"
#include "primitives/elementwise/special.h"

namespace nd {
namespace {

using kernels::kGeluCubic, kernels::kGeluLinear;

NDArray pass_gradient(const Backward& b);

constexpr Elementwise kPass{"relu_gradient", kernels::kPassWherePositive, as_promoted,
                            pass_gradient, Coupling::kNone};

NDArray pass_gradient(const Backward& b) {
  return b.index() == 0 ? kPass(b.grad(), b.input(1)) : NDArray();
}

constexpr Elementwise kRelu{"relu", kernels::kRelu, as_promoted,
                            [](const Backward& b) { return kPass(b.grad(), b.output()); },
                            Coupling::kNone};

NDArray saturate_gradient(const Backward& b) {
  const NDArray& y = b.output();
  return except_where(logical_or(equal(y, b.input(1)), equal(y, b.input(2))), b.grad());
}

constexpr Elementwise kSaturate{"saturate", kernels::kClip, as_promoted, saturate_gradient,
                                Coupling::kNone};

/// The input, kept where its powers are finite. The slopes are constant beyond that.
NDArray gate_input(const Backward& b) {
  return saturate(astype(b.input(), widen_half(b.input().dtype())), -kernels::kGateSaturation,
                  kernels::kGateSaturation);
}

/// The derivative of x sigmoid(u), given x u′.
NDArray gated_slope(const NDArray& u, const NDArray& x_du) {
  return sigmoid(u) * (x_du * sigmoid(-u) + 1);
}

NDArray silu_gradient(const Backward& b) {
  const NDArray x = gate_input(b);
  return b.grad() * gated_slope(x, x);
}

NDArray approximate_gelu_gradient(const Backward& b) {
  const NDArray x = gate_input(b);
  const NDArray cubic = square(x) * x * kGeluCubic;
  const NDArray u = x * kGeluLinear + cubic;
  return b.grad() * gated_slope(u, u + cubic * 2);
}

NDArray normal_density(const NDArray& x) {
  return exp(square(x) * -0.5) * (std::numbers::inv_sqrtpi / std::numbers::sqrt2);
}

/// The quotient's own gradient would cancel badly near 0.
constexpr Elementwise kGateOfGelu{
    "gate_of_gelu", kernels::kGateOfGelu, as_promoted, [](const Backward& b) {
      return b.index() == 0 ? b.grad() * normal_density(gate_input(b)) : NDArray();
    }};

NDArray gelu_gradient(const Backward& b) {
  const NDArray x = gate_input(b);
  // A result of 16 bits has lost too much of the gate.
  const NDArray gate = is_half(b.output().dtype()) ? erfc(x * (-std::numbers::sqrt2 / 2)) * 0.5
                                                   : kGateOfGelu(b.input(), b.output());
  return b.grad() * (gate + x * normal_density(x));
}

constexpr Elementwise kSilu{"silu", kernels::kSilu, integers_as_float64, silu_gradient};
constexpr Elementwise kGelu{"gelu", kernels::kGelu, integers_as_float64, gelu_gradient};
constexpr Elementwise kApproximateGelu{"approximate_gelu", kernels::kApproximateGelu,
                                       integers_as_float64, approximate_gelu_gradient};

NDArray kept(const NDArray& x, const NDArray& keep, const NDArray& factor);

constexpr MapRule kKeepScaled{
    "dropout", [](const Backward& b) { return kept(b.grad(), b.input(1), b.input(2)); }};

NDArray kept(const NDArray& x, const NDArray& keep, const NDArray& factor) {
  const DType wide = widen_half(x.dtype());
  return map_elements(kKeepScaled, {kernels::kKeepScaled[wide], {wide, wide, wide}, wide},
                      {x, keep, factor}, x.dtype());
}

constexpr Elementwise kScaleAndOffset{
    "scale_and_offset", kernels::kScaleAndOffset, as_promoted,
    [](const Backward& b) { return b.index() == 2 ? b.grad() : b.grad() * b.input(1 - b.index()); },
    Coupling::kProduct};

constexpr Elementwise kSigmoidCrossEntropy{
    "sigmoid_cross_entropy", kernels::kSigmoidCrossEntropy, integers_as_float64,
    [](const Backward& b) {
      return b.grad() * (b.index() == 0 ? sigmoid(b.input(0)) - b.input(1) : -b.input(0));
    }};

}  // namespace

NDArray relu(const NDArray& x) { return kRelu(x); }

NDArray saturate(const NDArray& x, double low, double high) {
  return kSaturate(x, scalar(low, x.dtype()), scalar(high, x.dtype()));
}

NDArray silu(const NDArray& x) { return kSilu(x); }

NDArray gelu(const NDArray& x, bool approximate) {
  return (approximate ? kApproximateGelu : kGelu)(x);
}

NDArray keep_scaled(const NDArray& x, const NDArray& keep, double factor) {
  return kept(x, keep, scalar(factor, widen_half(x.dtype())));
}

NDArray scale_and_offset(const NDArray& x, const NDArray& scale, const NDArray& offset) {
  if (scale && offset) return kScaleAndOffset(x, scale, offset);
  return scale ? x * scale : offset ? x + offset : x;
}

NDArray sigmoid_cross_entropy(const NDArray& logits, const NDArray& targets) {
  return kSigmoidCrossEntropy(logits, targets);
}

}  // namespace nd
