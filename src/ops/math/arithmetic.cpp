#include "primitives/elementwise/arithmetic.h"

#include "array/elements.h"
#include "array/promotion.h"
#include "core/error.h"
#include "ops/families.h"
#include "ops/overflow.h"
#include "primitives/convert.h"
#include "primitives/elementwise/checked.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/elementwise/exponential.h"
#include "primitives/elementwise/function.h"
#include "primitives/elementwise/rounding.h"
#include "primitives/elementwise/selection.h"
#include "primitives/reduce/reduce.h"
#include "primitives/reinterpret.h"

namespace nd {
namespace {

NDArray reciprocal(const NDArray& x) {
  if (is_inexact(x.dtype())) return 1 / x;
  return truncate_divide(scalar(1, bool_as_int8(x.dtype())), x);
}

constexpr Traits kNextAfterTraits{"nextafter"};
constexpr Mark kNextAfter{kNextAfterTraits, [](const Backward& b) { return b.grad(); }};

/// Floats of one sign are ordered as their bits are.
NDArray nextafter(const NDArray& a, const NDArray& b) {
  const DType dtype = float_for(result_dtype({a, b}));
  const DType integer = size_of(dtype) == 8   ? DType::kInt64
                        : size_of(dtype) == 4 ? DType::kInt32
                                              : DType::kInt16;
  const NDArray from = astype(a, dtype);
  const NDArray to = astype(b, dtype).alias();
  const NDArray start = where(from, from.alias(), copysign(scalar(0, dtype), to));
  const NDArray bits = reinterpret(start, integer);
  const NDArray is_inward = equal(less(start, to), signbit(start));
  const NDArray next = reinterpret(where(is_inward, bits - 1, bits + 1), dtype);
  // Where neither is less, they are equal or one is NaN.
  const NDArray y =
      where(not_equal(less(start, to), greater(start, to)), next, where(isnan(start), start, to));
  return with_rule(kNextAfter, {from}, y);
}

/// Also refuses a divisor of zero, which is the last operand.
bool remainders_fit(const IntegerCall& call) {
  const bool divides = call.operands[0].size() > 0;
  if (!divides || *all(call.operands.back()).data<uint8_t>() != 0) return true;
  fail(ErrorCode::kOverflow, "division by zero has no result in ", call.dtype,
       ": convert to floats with astype, or pass { overflow: 'wrap' } to get 0");
}

/// The lowest integer is the only one whose negative does not fit.
bool magnitudes_fit(const IntegerCall& call) {
  return !is_signed_integer(call.dtype) ||
         holds(call.dtype, {0, -range_of(call.operands[0]).lowest});
}

bool powers_fit(const IntegerCall& call) {
  return holds_products(call.dtype, {1, 1}, range_of(call.operands[0]),
                        range_of(call.operands[1]).highest);
}

/// Rounding at most doubles a number.
bool rounded_fit(const IntegerCall& call) {
  return call.arguments.integer(1) >= 0 ||
         holds_sums(call.dtype, {}, range_of(call.operands[0]), 2);
}

constexpr OverflowRule kRemainders{remainders_fit};
constexpr OverflowRule kQuotients{
    [](const IntegerCall& call) { return remainders_fit(call) && magnitudes_fit(call); },
    agrees_with_estimate};
constexpr OverflowRule kMagnitudes{magnitudes_fit, agrees_with_estimate};
constexpr OverflowRule kPowers{powers_fit, agrees_with_estimate};
constexpr OverflowRule kRounded{rounded_fit, agrees_with_estimate};

constexpr Op kOps[] = {
    {"add(a: array, b: array, *, overflow) -> y: promote(a, b)", "a + b.",
     bind_either<add, checked_add>, kMethod | kDirectOut | kComplex},
    {"subtract(a: array, b: array, *, overflow) -> y: promote(a, b)", "a − b.",
     bind_either<subtract, checked_subtract>, kMethod | kDirectOut | kComplex, "sub"},
    {"multiply(a: array, b: array, *, overflow) -> y: promote(a, b)", "a × b.",
     bind_either<multiply, checked_multiply>, kMethod | kDirectOut | kComplex, "mul"},
    {"divide(a: array, b: array) -> y: quotient(a, b)", "a / b. Integers give float64.",
     bind<divide>, kMethod | kDirectOut | kComplex},
    {"floorDivide(a: array, b: array, *, overflow) -> y: numeric(a, b)", "a / b, rounded down.",
     bind_checked<floor_divide, kQuotients>, kMethod | kDirectOut},
    {"truncateDivide(a: array, b: array, *, overflow) -> y: numeric(a, b)",
     "a / b, rounded towards zero.", bind_checked<truncate_divide, kQuotients>, kDirectOut,
     "truncatediv"},
    {"remainder(a: array, b: array, *, overflow) -> y: numeric(a, b)",
     "What `floorDivide` leaves over, with the sign of b.", bind_checked<remainder, kRemainders>,
     kMethod | kDirectOut, "floormod"},
    {"mod(a: array, b: array, *, overflow) -> y: numeric(a, b)", "Another name for `remainder`.",
     bind_checked<remainder, kRemainders>, kDirectOut},
    {"fmod(a: array, b: array, *, overflow) -> y: numeric(a, b)",
     "What `truncateDivide` leaves over, with the sign of a: JavaScript's %.",
     bind_checked<fmod, kRemainders>, kDirectOut},
    {"pow(base: array, fixed exponent: array, *, overflow) -> y: numeric(base, exponent)",
     "The base to a power. For integers, a negative exponent is an error.",
     bind_checked<pow, kPowers>, kMethod | kDirectOut | kComplex},
    {"power(base: array, exponent: array, *, overflow) -> y: numeric(base, exponent)",
     "Another name for `pow`.", bind_checked<pow, kPowers>, kDirectOut | kComplex},
    {"negative(x: array, *, overflow) -> y: x", "−x.", bind_either<negative, checked_negative>,
     kMethod | kDirectOut | kComplex, "neg"},
    {"positive(x: array) -> y: x", "+x: a copy.", bind<copy>, kComplex},
    {"abs(x: array, *, overflow) -> y: real(x)", "The absolute value.",
     bind_checked<abs, kMagnitudes>, kMethod | kDirectOut | kComplex},
    {"absolute(x: array, *, overflow) -> y: real(x)", "Another name for `abs`.",
     bind_checked<abs, kMagnitudes>, kDirectOut | kComplex},
    {"sign(x: array) -> y: x", "−1, 0 or 1; NaN for NaN; x / abs(x) for complex x.", bind<sign>,
     kMethod | kDirectOut | kComplex},
    {"copysign(a: array, b: array) -> y: float(a, b)", "The magnitude of a with the sign of b.",
     bind<copysign>, kDirectOut},
    {"nextafter(a: array, b: array) -> y: float(a, b)", "The next float after a, towards b.",
     bind<nextafter>},
    {"square(x: array, *, overflow) -> y: numeric(x)", "x².", bind_either<square, checked_square>,
     kMethod | kDirectOut | kComplex},
    {"reciprocal(x: array, *, overflow) -> y: numeric(x)",
     "1 / x. For integers it is rounded towards zero.", bind_checked<reciprocal, kRemainders>,
     kDirectOut | kComplex},
    {"floor(x: array) -> y: x", "The nearest whole number at or below x.", bind<floor>,
     kMethod | kDirectOut},
    {"ceil(x: array) -> y: x", "The nearest whole number at or above x.", bind<ceil>,
     kMethod | kDirectOut},
    {"trunc(x: array) -> y: x", "x without its fraction.", bind<trunc>, kDirectOut},
    {"rint(x: array) -> y: float(x)",
     "The nearest whole number, as a float. Halves go to the even one.", bind<rint>,
     kDirectOut | kComplex},
    {"round(x: array, decimals: int = 0, *, overflow) -> y: x",
     "Rounds to decimal places, or to tens, hundreds and so on if negative. Halves go to even.",
     bind_checked<round, kRounded>, kMethod | kDirectOut | kComplex},
};

}  // namespace

std::span<const Op> arithmetic_ops() { return kOps; }

}  // namespace nd
