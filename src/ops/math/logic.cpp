#include "primitives/elementwise/logic.h"

#include "array/apply.h"
#include "array/promotion.h"
#include "ops/families.h"
#include "ops/overflow.h"
#include "primitives/elementwise/checked.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/reduce/reduce.h"

namespace nd {
namespace {

/// Plain numbers with no array to adapt to are int64, as Python's integers are in NumPy.
template <auto kFunction>
NDArray of_integers(const NDArray& a, const NDArray& b) {
  const bool are_plain = is_float_number(a) && is_float_number(b);
  return kFunction(are_plain ? adapt(a, DType::kInt64) : a, b);
}

NDArray invert(const NDArray& x) {
  return bitwise_not(is_float_number(x) ? adapt(x, DType::kInt64) : x);
}

/// No bit is lost if shifting back gives x again.
NDArray checked_left_shift(const NDArray& x, const NDArray& count) {
  const Setting withheld(context.donated, nullptr);
  NDArray y = left_shift(x, count);
  if (!inferring() && *all(equal(right_shift(y, count), x)).data<uint8_t>() == 0) {
    fail_overflow(y.dtype());
  }
  return y;
}

constexpr Op kOps[] = {
    {"logicalAnd(a: array, b: array) -> y: bool", "Whether neither a nor b is zero.",
     bind<logical_and>, kMethod | kDirectOut | kComplex, "boolean_and"},
    {"logicalOr(a: array, b: array) -> y: bool", "Whether a or b is not zero.", bind<logical_or>,
     kMethod | kDirectOut | kComplex, "boolean_or"},
    {"logicalXor(a: array, b: array) -> y: bool", "Whether exactly one of a and b is zero.",
     bind<logical_xor>, kDirectOut | kComplex, "boolean_xor"},
    {"logicalNot(x: array) -> y: bool", "Whether x is zero.", bind<logical_not>,
     kMethod | kDirectOut | kComplex, "boolean_not"},
    {"bitwiseAnd(a: array, b: array) -> y: promote(a, b) | int64", "a & b, of integers or bool.",
     bind<of_integers<bitwise_and>>, kDirectOut},
    {"bitwiseOr(a: array, b: array) -> y: promote(a, b) | int64",
     "The bits set in a or b, of integers or bool.", bind<of_integers<bitwise_or>>, kDirectOut},
    {"bitwiseXor(a: array, b: array) -> y: promote(a, b) | int64", "a ^ b, of integers or bool.",
     bind<of_integers<bitwise_xor>>, kDirectOut},
    {"bitwiseNot(x: array) -> y: x | int64", "~x, of integers or bool.", bind<invert>, kDirectOut,
     "toggle_bits"},
    {"invert(x: array) -> y: x | int64", "Another name for `bitwiseNot`.", bind<invert>,
     kDirectOut},
    {"leftShift(x: array, count: array, *, overflow) -> y: numeric(x, count) | int64",
     "x << count. Where it wraps, a count that is negative or beyond the width gives 0.",
     bind_either<of_integers<left_shift>, of_integers<checked_left_shift>>, kDirectOut,
     "shift_bits"},
    {"rightShift(x: array, count: array) -> y: numeric(x, count) | int64",
     "x >> count, keeping the sign. A count that is negative or beyond the width gives 0 or −1.",
     bind<of_integers<right_shift>>, kDirectOut, "rshift_bits"},
    {"bitwiseInvert(x: array) -> y: x | int64", "Another name for `bitwiseNot`.", bind<invert>,
     kDirectOut},
    {"bitwiseLeftShift(x: array, count: array, *, overflow) -> y: numeric(x, count) | int64",
     "Another name for `leftShift`.",
     bind_either<of_integers<left_shift>, of_integers<checked_left_shift>>, kDirectOut},
    {"bitwiseRightShift(x: array, count: array) -> y: numeric(x, count) | int64",
     "Another name for `rightShift`.", bind<of_integers<right_shift>>, kDirectOut},
};

}  // namespace

std::span<const Op> logic_ops() { return kOps; }

}  // namespace nd
