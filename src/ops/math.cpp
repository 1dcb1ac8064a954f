#include "ops/families.h"
#include "primitives/elementwise/arithmetic.h"

namespace nd {
namespace {

constexpr Op kOps[] = {
    {"add(a: array, b: array) -> y: promote(a, b)", "a + b.", bind<add>, kMethod | kDirectOut},
    {"multiply(a: array, b: array) -> y: promote(a, b)", "a × b.", bind<multiply>,
     kMethod | kDirectOut},
};

}  // namespace

std::span<const Op> math_ops() { return kOps; }

}  // namespace nd
