// The gradients of elementwise functions, which stand in a graph that tf.gradients has extended.
#include "array/elements.h"
#include "ops/registry/call.h"
#include "ops/tensorflow/families.h"
#include "ops/tensorflow/gradient_rules.h"
#include "primitives/custom_gradient.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/elementwise/exponential.h"
#include "primitives/elementwise/logic.h"
#include "primitives/elementwise/selection.h"
#include "primitives/elementwise/special.h"

namespace nd::tensorflow {
namespace {

constexpr double kSeluScale = 1.0507009873554805;
constexpr double kSeluAlpha = 1.6732632423543772;

NDArray is_positive(const NDArray& x) { return greater(x, number(0)); }
NDArray is_negative(const NDArray& x) { return less(x, number(0)); }

// Each takes the function's argument x or its result y, and the gradient for that result.

NDArray of_tanh(const NDArray& y, const NDArray& dy) { return dy * (1 - square(y)); }
NDArray of_sigmoid(const NDArray& y, const NDArray& dy) { return dy * y * (1 - y); }
NDArray of_sqrt(const NDArray& y, const NDArray& dy) { return dy * 0.5 / y; }
NDArray of_rsqrt(const NDArray& y, const NDArray& dy) { return dy * y * square(y) * -0.5; }
NDArray of_reciprocal(const NDArray& y, const NDArray& dy) { return -dy * square(y); }
NDArray of_relu(const NDArray& dy, const NDArray& x) { return dy * is_positive(x); }
NDArray of_softplus(const NDArray& dy, const NDArray& x) { return dy * sigmoid(x); }
NDArray of_softsign(const NDArray& dy, const NDArray& x) { return dy / square(abs(x) + 1); }
NDArray of_elu(const NDArray& dy, const NDArray& y) {
  return where(is_negative(y), dy * (y + 1), dy);
}

NDArray of_relu6(const NDArray& dy, const NDArray& x) {
  return dy * logical_and(is_positive(x), less(x, number(6)));
}

NDArray of_leaky_relu(const NDArray& dy, const NDArray& x, double alpha) {
  return where(is_positive(x), dy, dy * alpha);
}

NDArray of_selu(const NDArray& dy, const NDArray& y) {
  return dy * where(is_negative(y), y + kSeluScale * kSeluAlpha, number(kSeluScale));
}

/// At 0, TensorFlow takes the slope of the positive side.
constexpr Traits kSeluTraits{"selu", Coupling::kElements};
constexpr Mark kSelu{kSeluTraits, [](const Backward& b) { return of_selu(b.grad(), b.output()); }};

NDArray selu(const NDArray& x) { return with_rule(kSelu, {x}, call("selu", {stop_gradient(x)})); }

constexpr Op kOps[] = {
    {"tf.TanhGrad(y: array, dy: array) -> z: y", "", bind<of_tanh>, kAnySizes},
    {"tf.SigmoidGrad(y: array, dy: array) -> z: y", "", bind<of_sigmoid>, kAnySizes},
    {"tf.SqrtGrad(y: array, dy: array) -> z: y", "", bind<of_sqrt>, kAnySizes},
    {"tf.RsqrtGrad(y: array, dy: array) -> z: y", "", bind<of_rsqrt>, kAnySizes},
    {"tf.ReciprocalGrad(y: array, dy: array) -> z: y", "", bind<of_reciprocal>, kAnySizes},
    {"tf.ReluGrad(gradients: array, features: array) -> backprops: gradients", "", bind<of_relu>,
     kAnySizes},
    {"tf.Relu6Grad(gradients: array, features: array) -> backprops: gradients", "", bind<of_relu6>,
     kAnySizes},
    {"tf.LeakyReluGrad(gradients: array, features: array, *, alpha: float = 0.2) "
     "-> backprops: gradients",
     "", bind<of_leaky_relu>, kAnySizes},
    {"tf.SoftplusGrad(gradients: array, features: array) -> backprops: gradients", "",
     bind<of_softplus>, kAnySizes},
    {"tf.SoftsignGrad(gradients: array, features: array) -> backprops: gradients", "",
     bind<of_softsign>, kAnySizes},
    {"tf.EluGrad(gradients: array, outputs: array) -> backprops: gradients", "", bind<of_elu>,
     kAnySizes},
    {"tf.SeluGrad(gradients: array, outputs: array) -> backprops: gradients", "", bind<of_selu>,
     kAnySizes},
    {"tf.Selu(features: array) -> activations: features", "", bind<selu>, kAnySizes, "selu"},
    {"tf.IgammaGradA(a: array, x: array) -> z: a", "", bind<igamma_grad_a>, kAnySizes},
};

}  // namespace

std::span<const Op> slope_ops() { return kOps; }

}  // namespace nd::tensorflow
