#include "primitives/elementwise/comparison.h"

#include "array/apply.h"
#include "array/elements.h"
#include "array/promotion.h"
#include "ops/families.h"
#include "primitives/complex.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/function.h"
#include "primitives/elementwise/logic.h"
#include "primitives/elementwise/selection.h"
#include "primitives/reduce/reduce.h"

namespace nd {
namespace {

/// |a - b| in a float dtype. 64-bit integers subtract first, so that neighbours stay apart.
NDArray distance(const NDArray& a, const NDArray& b, DType dtype) {
  const DType promoted = result_dtype({a, b});
  const auto is_held = [&](const NDArray& x) { return !x.is_weak() || fits(x, promoted); };
  if (is_integer(promoted) && size_of(promoted) == 8 && is_held(a) && is_held(b)) {
    return astype(astype(maximum(a, b) - minimum(a, b), DType::kUInt64), dtype);
  }
  return abs(astype(a, dtype) - astype(b, dtype));
}

NDArray isclose(const NDArray& a, const NDArray& b, double rtol, double atol, bool equal_nan) {
  const DType dtype = integers_as_float64(result_dtype({a, b}));
  const NDArray reference = astype(b, dtype);
  const NDArray tolerance = abs(astype(reference, widen_half(dtype))) * rtol + atol;
  const NDArray is_near = less_equal(distance(a, b, dtype), tolerance);
  const NDArray result = where(isfinite(reference), is_near, equal(a, b));
  return equal_nan ? logical_or(result, logical_and(isnan(a), isnan(b))) : result;
}

NDArray allclose(const NDArray& a, const NDArray& b, double rtol, double atol, bool equal_nan) {
  return all(isclose(a, b, rtol, atol, equal_nan));
}

NDArray array_equal(const NDArray& a, const NDArray& b, bool equal_nan) {
  if (inferring() || a.shape() != b.shape()) return filled({}, 0.0, DType::kBool);
  return all(equal_nan ? logical_or(equal(a, b), logical_and(isnan(a), isnan(b))) : equal(a, b));
}

NDArray nan_to_num(const NDArray& x, double nan, std::optional<double> posinf,
                   std::optional<double> neginf) {
  if (is_complex(x.dtype()))
    return view_as_complex(nan_to_num(view_as_real(x), nan, posinf, neginf));
  if (!is_float(x.dtype())) return x;
  const auto in_dtype = [&](double value) { return scalar(value, x.dtype()); };
  const double largest = largest_value(x.dtype());
  const NDArray extreme =
      where(signbit(x), in_dtype(neginf.value_or(-largest)), in_dtype(posinf.value_or(largest)));
  return where(isnan(x), in_dtype(nan), where(isinf(x), extreme, x));
}

constexpr Op kOps[] = {
    {"equal(a: array, b: array) -> y: bool", "a = b. NaN equals nothing.", bind<equal>,
     kMethod | kDirectOut | kComplex, "equals eq"},
    {"notEqual(a: array, b: array) -> y: bool", "a ≠ b.", bind<not_equal>,
     kMethod | kDirectOut | kComplex, "not_equals neq"},
    {"less(a: array, b: array) -> y: bool", "a < b.", bind<less>, kMethod | kDirectOut, "lt"},
    {"lessEqual(a: array, b: array) -> y: bool", "a ≤ b.", bind<less_equal>, kMethod | kDirectOut,
     "lte"},
    {"greater(a: array, b: array) -> y: bool", "a > b.", bind<greater>, kMethod | kDirectOut, "gt"},
    {"greaterEqual(a: array, b: array) -> y: bool", "a ≥ b.", bind<greater_equal>,
     kMethod | kDirectOut, "gte"},
    {"isnan(x: array) -> y: bool", "Whether x is NaN.", bind<isnan>, kDirectOut | kComplex},
    {"isinf(x: array) -> y: bool", "Whether x is infinite.", bind<isinf>, kDirectOut | kComplex},
    {"isfinite(x: array) -> y: bool", "Whether x is neither infinite nor NaN.", bind<isfinite>,
     kDirectOut | kComplex},
    {"signbit(x: array) -> y: bool", "Whether the sign bit is set, as it is for −0.", bind<signbit>,
     kDirectOut},
    {"isclose(a: array, b: array, rtol: float = 1e-5, atol: float = 1e-8, equalNan: bool = false) "
     "-> y: bool",
     "Whether the distance from a to b is at most atol + rtol·abs(b). An infinity is close only to "
     "itself.",
     bind<isclose>, kComplex},
    {"allclose(a: array, b: array, rtol: float = 1e-5, atol: float = 1e-8, equalNan: bool = false) "
     "-> y: bool",
     "Whether `isclose` holds everywhere.", bind<allclose>, kPredicate | kComplex},
    {"arrayEqual(a: array, b: array, equalNan: bool = false) -> y: bool",
     "Whether a and b have the same shape and equal elements, whatever their dtypes.",
     bind<array_equal>, kPredicate | kAnyRank | kComplex},
    {"maximum(a: array, b: array) -> y: promote(a, b)",
     "The larger of a and b; NaN if either is NaN.", bind<maximum>, kMethod | kDirectOut},
    {"minimum(a: array, b: array) -> y: promote(a, b)",
     "The smaller of a and b; NaN if either is NaN.", bind<minimum>, kMethod | kDirectOut},
    {"fmax(a: array, b: array) -> y: promote(a, b)", "The larger of a and b, passing over a NaN.",
     bind<fmax>, kDirectOut},
    {"fmin(a: array, b: array) -> y: promote(a, b)", "The smaller of a and b, passing over a NaN.",
     bind<fmin>, kDirectOut},
    {"clip(x: array, fixed min: array?, fixed max: array?) -> y: promote(x, min, max)",
     "x, raised to min and then lowered to max. Either may be left out.", bind<clip>,
     kMethod | kDirectOut, "clipbyvalue"},
    {"where(condition: array, a: array, b: array) -> y: promote(a, b)",
     "a where the condition is not zero, and b elsewhere.", bind<where>, kDirectOut | kComplex},
    {"nanToNum(x: array, *, nan: float = 0, posinf: float?, neginf: float?) -> y: x",
     "Replaces NaN and the infinities, which by default become the dtype's largest and lowest "
     "numbers.",
     bind<nan_to_num>, kComplex},
};

}  // namespace

std::span<const Op> comparison_ops() { return kOps; }

}  // namespace nd
