#include "primitives/elementwise/checked.h"

#include "array/elements.h"
#include "array/promotion.h"
#include "core/error.h"
#include "kernels/elementwise/checked.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/function.h"

namespace nd {
namespace {

/// It has no form, since a fused loop could not tell which of its steps had overflowed. It takes no
/// donation, since that may be an input, which must keep its values if the call fails.
struct CheckedMap {
  static constexpr Traits traits{.name = "checked arithmetic",
                                 .batching = Batching::kBroadcast,
                                 .effect = Effect::kMayFail,
                                 .is_flat = true};
  Map map;

  Type infer(ArraySpan inputs) const { return map.infer(inputs); }
  void eval(ArraySpan inputs, const NDArray& out) const {
    kernels::take_overflow();  // what an interrupted call left
    map.eval(inputs, out);
    if (kernels::take_overflow()) fail_overflow(out.dtype());
  }
};

NDArray checked(const kernels::Loops& loops, decltype(&add) unchecked, const NDArray& a,
                const NDArray& b) {
  if (is_float(a.dtype()) && !a.is_weak()) return unchecked(a, b);
  const DType dtype = result_dtype({a, b});
  if (!is_integer(dtype)) return unchecked(a, b);
  return apply(
      CheckedMap{{CheckedMap::traits, nullptr, {loops[dtype], {dtype, dtype}, dtype}, dtype}},
      {adapt(a, dtype), adapt(b, dtype)});
}

}  // namespace

NDArray checked_add(const NDArray& a, const NDArray& b) {
  return checked(kernels::kCheckedAdd, add, a, b);
}

NDArray checked_subtract(const NDArray& a, const NDArray& b) {
  return checked(kernels::kCheckedSubtract, subtract, a, b);
}

NDArray checked_multiply(const NDArray& a, const NDArray& b) {
  return checked(kernels::kCheckedMultiply, multiply, a, b);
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
