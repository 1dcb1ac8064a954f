#include "primitives/elementwise/arithmetic.h"

#include "array/elements.h"
#include "ops/families.h"
#include "primitives/elementwise/exponential.h"
#include "primitives/elementwise/function.h"
#include "primitives/elementwise/rounding.h"

namespace nd {
namespace {

NDArray reciprocal(const NDArray& x) {
  if (is_float(x.dtype())) return 1 / x;
  return truncate_divide(scalar(1, bool_as_int8(x.dtype())), x);
}

constexpr Op kOps[] = {
    {"add(a: array, b: array) -> y: promote(a, b)", "a + b.", bind<add>, kMethod | kDirectOut},
    {"subtract(a: array, b: array) -> y: promote(a, b)", "a − b.", bind<subtract>,
     kMethod | kDirectOut, "sub"},
    {"multiply(a: array, b: array) -> y: promote(a, b)", "a × b.", bind<multiply>,
     kMethod | kDirectOut, "mul"},
    {"divide(a: array, b: array) -> y: quotient(a, b)", "a / b. Integers give float64.",
     bind<divide>, kMethod | kDirectOut, "div realdiv"},
    {"floorDivide(a: array, b: array) -> y: numeric(a, b)",
     "a / b, rounded down. An integer divided by 0 gives 0.", bind<floor_divide>,
     kMethod | kDirectOut, "floordiv"},
    {"truncateDivide(a: array, b: array) -> y: numeric(a, b)",
     "a / b, rounded towards zero. An integer divided by 0 gives 0.", bind<truncate_divide>,
     kDirectOut, "truncatediv"},
    {"remainder(a: array, b: array) -> y: numeric(a, b)",
     "What `floorDivide` leaves over, with the sign of b.", bind<remainder>, kMethod | kDirectOut,
     "floormod"},
    {"mod(a: array, b: array) -> y: numeric(a, b)", "Another name for `remainder`.",
     bind<remainder>, kDirectOut},
    {"fmod(a: array, b: array) -> y: numeric(a, b)",
     "What `truncateDivide` leaves over, with the sign of a: JavaScript's %.", bind<fmod>,
     kDirectOut},
    {"pow(base: array, exponent: array) -> y: numeric(base, exponent)",
     "The base to a power. For integers, a negative exponent is an error.", bind<pow>,
     kMethod | kDirectOut},
    {"power(base: array, exponent: array) -> y: numeric(base, exponent)", "Another name for `pow`.",
     bind<pow>, kDirectOut},
    {"negative(x: array) -> y: x", "−x.", bind<negative>, kMethod | kDirectOut, "neg"},
    {"abs(x: array) -> y: x", "The absolute value.", bind<abs>, kMethod | kDirectOut},
    {"absolute(x: array) -> y: x", "Another name for `abs`.", bind<abs>, kDirectOut},
    {"sign(x: array) -> y: x", "−1, 0 or 1; NaN for NaN.", bind<sign>, kMethod | kDirectOut},
    {"copysign(a: array, b: array) -> y: float(a, b)", "The magnitude of a with the sign of b.",
     bind<copysign>, kDirectOut},
    {"square(x: array) -> y: numeric(x)", "x².", bind<square>, kMethod | kDirectOut},
    {"reciprocal(x: array) -> y: numeric(x)", "1 / x. For integers it is rounded towards zero.",
     bind<reciprocal>, kDirectOut},
    {"floor(x: array) -> y: x", "The nearest whole number at or below x.", bind<floor>,
     kMethod | kDirectOut},
    {"ceil(x: array) -> y: x", "The nearest whole number at or above x.", bind<ceil>,
     kMethod | kDirectOut},
    {"trunc(x: array) -> y: x", "x without its fraction.", bind<trunc>, kDirectOut},
    {"rint(x: array) -> y: float(x)",
     "The nearest whole number, as a float. Halves go to the even one.", bind<rint>, kDirectOut},
    {"round(x: array, decimals: int = 0) -> y: x",
     "Rounds to decimal places, or to tens, hundreds and so on if negative. Halves go to even.",
     bind<round>, kMethod | kDirectOut},
};

}  // namespace

std::span<const Op> arithmetic_ops() { return kOps; }

}  // namespace nd
