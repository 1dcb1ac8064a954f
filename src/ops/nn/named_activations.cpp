#include "ops/nn/named_activations.h"

#include <algorithm>

#include "array/elements.h"
#include "core/error.h"
#include "ops/registry/call.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/elementwise/exponential.h"
#include "primitives/elementwise/selection.h"
#include "primitives/elementwise/trigonometric.h"
#include "primitives/nn/pointwise.h"

namespace nd {
namespace {

constexpr NamedActivation kActivations[] = {
    {"sigmoid", 0, 0, 0, [](const NDArray& x, double, double) { return sigmoid(x); }},
    {"tanh", 0, 0, 0, [](const NDArray& x, double, double) { return tanh(x); }},
    {"relu", 0, 0, 0, [](const NDArray& x, double, double) { return relu(x); }},
    {"softplus", 0, 0, 0, [](const NDArray& x, double, double) { return softplus(x); }},
    {"softsign", 0, 0, 0, [](const NDArray& x, double, double) { return call("softsign", {x}); }},
    {"elu", 1, 1, 0, [](const NDArray& x, double a, double) { return call("elu", {x, a}); }},
    {"leakyrelu", 1, 0.01, 0,
     [](const NDArray& x, double a, double) { return call("leaky_relu", {x, a}); }},
    {"thresholdedrelu", 1, 1, 0,
     [](const NDArray& x, double a, double) { return only_where(greater_equal(x, number(a)), x); }},
    {"affine", 2, 1, 0, [](const NDArray& x, double a, double b) { return x * a + b; }},
    {"scaledtanh", 2, 1, 1, [](const NDArray& x, double a, double b) { return tanh(x * b) * a; }},
    {"hardsigmoid", 2, 0.2, 0.5,
     [](const NDArray& x, double a, double b) { return saturate(x * a + b, 0, 1); }},
};

}  // namespace

const NamedActivation& activation_named(std::string_view name) {
  const auto* found = std::ranges::find(kActivations, name, &NamedActivation::name);
  if (found == std::end(kActivations)) fail(ErrorCode::kUnsupported, "activation '", name, "'");
  return *found;
}

}  // namespace nd
