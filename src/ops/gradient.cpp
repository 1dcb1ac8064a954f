#include "ops/families.h"
#include "primitives/custom_gradient.h"

namespace nd {
namespace {

constexpr Op kOps[] = {
    {"stopGradient(x: array) -> y: x", "A view of x that gradients treat as a constant.",
     bind<stop_gradient>, kMethod | kView | kAnyRank | kComplex},
    {"attachGradient(y: array, inputs: arrays, rule: int) -> y: y",
     "The node that customGradient adds.", bind<with_custom_gradient>,
     kView | kAnyRank | kHidden | kComplex},
};

}  // namespace

std::span<const Op> gradient_ops() { return kOps; }

}  // namespace nd
