#include "primitives/elementwise/logic.h"

#include "ops/families.h"

namespace nd {
namespace {

constexpr Op kOps[] = {
    {"logicalAnd(a: array, b: array) -> y: bool", "Whether neither a nor b is zero.",
     bind<logical_and>, kMethod | kDirectOut, "boolean_and"},
    {"logicalOr(a: array, b: array) -> y: bool", "Whether a or b is not zero.", bind<logical_or>,
     kMethod | kDirectOut, "boolean_or"},
    {"logicalXor(a: array, b: array) -> y: bool", "Whether exactly one of a and b is zero.",
     bind<logical_xor>, kDirectOut, "boolean_xor"},
    {"logicalNot(x: array) -> y: bool", "Whether x is zero.", bind<logical_not>,
     kMethod | kDirectOut, "boolean_not"},
    {"bitwiseAnd(a: array, b: array) -> y: promote(a, b)", "a & b, of integers or bool.",
     bind<bitwise_and>, kDirectOut},
    {"bitwiseOr(a: array, b: array) -> y: promote(a, b)",
     "The bits set in a or b, of integers or bool.", bind<bitwise_or>, kDirectOut},
    {"bitwiseXor(a: array, b: array) -> y: promote(a, b)", "a ^ b, of integers or bool.",
     bind<bitwise_xor>, kDirectOut},
    {"bitwiseNot(x: array) -> y: x", "~x, of integers or bool.", bind<bitwise_not>, kDirectOut,
     "toggle_bits"},
    {"invert(x: array) -> y: x", "Another name for `bitwiseNot`.", bind<bitwise_not>, kDirectOut},
    {"leftShift(x: array, count: array) -> y: numeric(x, count)",
     "x << count. A count that is negative or beyond the width gives 0.", bind<left_shift>,
     kDirectOut, "shift_bits"},
    {"rightShift(x: array, count: array) -> y: numeric(x, count)",
     "x >> count, keeping the sign. A count that is negative or beyond the width gives 0 or −1.",
     bind<right_shift>, kDirectOut, "rshift_bits"},
};

}  // namespace

std::span<const Op> logic_ops() { return kOps; }

}  // namespace nd
