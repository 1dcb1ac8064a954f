#include "primitives/elementwise/checked.h"

#include "array/deferral.h"
#include "array/elements.h"
#include "array/promotion.h"
#include "core/error.h"
#include "kernels/elementwise/checked.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/function.h"

namespace nd {
namespace {

constexpr Elementwise kAdd{"add", kernels::kCheckedAdd, as_promoted};
constexpr Elementwise kSubtract{"subtract", kernels::kCheckedSubtract, as_promoted};
constexpr Elementwise kMultiply{"multiply", kernels::kCheckedMultiply, as_promoted};

NDArray checked(const Elementwise& function, decltype(&add) unchecked, const NDArray& a,
                const NDArray& b) {
  if (is_float(a.dtype()) && !a.is_weak()) return unchecked(a, b);
  if (!is_integer(result_dtype({a, b}))) return unchecked(a, b);
  // `out` may be an input, and must keep its values if the call fails.
  const OutputOffer withheld(nullptr);
  const Deferral at_once(false);
  kernels::take_overflow();  // what an interrupted call left
  NDArray result = function(a, b);
  if (kernels::take_overflow()) fail_overflow(result.dtype());
  return result;
}

}  // namespace

NDArray checked_add(const NDArray& a, const NDArray& b) { return checked(kAdd, add, a, b); }

NDArray checked_subtract(const NDArray& a, const NDArray& b) {
  return checked(kSubtract, subtract, a, b);
}

NDArray checked_multiply(const NDArray& a, const NDArray& b) {
  return checked(kMultiply, multiply, a, b);
}

NDArray checked_negative(const NDArray& x) {
  return is_integer(x.dtype()) ? checked_subtract(scalar(0, x.dtype()), x) : negative(x);
}

NDArray checked_square(const NDArray& x) {
  return is_integer(x.dtype()) ? checked_multiply(x, x) : square(x);
}

void fail_overflow(DType dtype) {
  fail(ErrorCode::kOverflow, "a result does not fit in ", dtype,
       ": convert to a dtype that holds it first, as with astype('float64'), or pass ",
       "{ overflow: 'wrap' } for modular arithmetic");
}

}  // namespace nd
