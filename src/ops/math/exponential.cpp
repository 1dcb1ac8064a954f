#include "primitives/elementwise/exponential.h"

#include "ops/families.h"

namespace nd {
namespace {

constexpr Op kOps[] = {
    {"exp(x: array) -> y: float(x)", "e to the power x.", bind<exp>,
     kMethod | kDirectOut | kComplex},
    {"exp2(x: array) -> y: float(x)", "2 to the power x.", bind<exp2>, kDirectOut | kComplex},
    {"expm1(x: array) -> y: float(x)", "exp(x) − 1, accurate near 0.", bind<expm1>,
     kDirectOut | kComplex},
    {"log(x: array) -> y: float(x)", "The natural logarithm.", bind<log>,
     kMethod | kDirectOut | kComplex},
    {"log1p(x: array) -> y: float(x)", "log(1 + x), accurate near 0.", bind<log1p>,
     kDirectOut | kComplex},
    {"log2(x: array) -> y: float(x)", "The logarithm to base 2.", bind<log2>,
     kDirectOut | kComplex},
    {"log10(x: array) -> y: float(x)", "The logarithm to base 10.", bind<log10>,
     kDirectOut | kComplex},
    {"logaddexp(a: array, b: array) -> y: float(a, b)", "log(exp(a) + exp(b)), without overflow.",
     bind<logaddexp>, kDirectOut},
    {"sigmoid(x: array) -> y: float(x)", "1 / (1 + exp(−x)).", bind<sigmoid>, kMethod | kDirectOut},
    {"softplus(x: array) -> y: float(x)", "log(1 + exp(x)), without overflow.", bind<softplus>,
     kDirectOut},
    {"sqrt(x: array) -> y: float(x)", "The square root.", bind<sqrt>,
     kMethod | kDirectOut | kComplex},
    {"rsqrt(x: array) -> y: float(x)", "1 / sqrt(x).", bind<rsqrt>, kDirectOut | kComplex},
    {"cbrt(x: array) -> y: float(x)", "The cube root.", bind<cbrt>, kDirectOut},
    {"hypot(a: array, b: array) -> y: float(a, b)", "sqrt(a² + b²), without overflow.", bind<hypot>,
     kDirectOut},
};

}  // namespace

std::span<const Op> exponential_ops() { return kOps; }

}  // namespace nd
