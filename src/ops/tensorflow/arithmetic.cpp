// The arithmetic whose edges TensorFlow defines otherwise than NumPy.
#include "primitives/elementwise/arithmetic.h"

#include "array/apply.h"
#include "array/elements.h"
#include "array/promotion.h"
#include "core/error.h"
#include "ops/checks.h"
#include "ops/tensorflow/conventions.h"
#include "ops/tensorflow/families.h"
#include "primitives/complex.h"
#include "primitives/convert.h"
#include "primitives/custom_gradient.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/elementwise/exponential.h"
#include "primitives/elementwise/logic.h"
#include "primitives/elementwise/rounding.h"
#include "primitives/elementwise/selection.h"

namespace nd::tensorflow {
namespace {

/// Only a positive base gives the exponent a gradient: for a negative one it would be NaN.
NDArray power(const NDArray& x, const NDArray& y) {
  if (inferring() || !Tape::any_follows(y) || is_complex(x.dtype())) return pow(x, y);
  return pow(x, where(less_equal(x, number(0)), stop_gradient(y), y));
}

NDArray truncated_quotient(const NDArray& x, const NDArray& y) {
  return truncate_divide(x, divisor(x, y));
}

NDArray quotient(const NDArray& x, const NDArray& y) {
  return is_inexact(x.dtype()) ? x / y : truncated_quotient(x, y);
}

/// The floor of the rounded quotient: 1 by 0.1 gives 10, where floor_divide gives 9.
NDArray floored_quotient(const NDArray& x, const NDArray& y) {
  return is_float(x.dtype()) ? floor(x / y) : floor_divide(x, divisor(x, y));
}

NDArray truncated_rest(const NDArray& x, const NDArray& y) { return fmod(x, divisor(x, y)); }
NDArray floored_rest(const NDArray& x, const NDArray& y) { return remainder(x, divisor(x, y)); }

NDArray squared_difference(const NDArray& x, const NDArray& y) {
  return astype(squared_magnitude(x - y), result_dtype({x, y}));
}

NDArray add_all(const Arrays& terms) {
  if (terms.empty()) fail(ErrorCode::kArgument, "expected at least one input");
  NDArray total = terms[0];
  for (const NDArray& term : std::span(terms).subspan(1)) {
    require_shape_of("each input", term, total.shape());
    total = total + term;
  }
  return total;
}

NDArray is_zero(const NDArray& x) { return logical_not(x); }

// These mask an argument as well as the result, which keeps NaN out of the gradients.

NDArray divide_except(const NDArray& skipped, const NDArray& x, const NDArray& y) {
  return except_where(skipped, x / where(skipped, number(1), y));
}

NDArray div_no_nan(const NDArray& x, const NDArray& y) { return divide_except(is_zero(y), x, y); }
NDArray xdivy(const NDArray& x, const NDArray& y) { return divide_except(is_zero(x), x, y); }
NDArray xlogy(const NDArray& x, const NDArray& y) { return x * log(where(x, y, number(1))); }
NDArray xlog1py(const NDArray& x, const NDArray& y) { return x * log1p(only_where(x, y)); }

NDArray mul_no_nan(const NDArray& x, const NDArray& y) {
  return only_where(logical_or(y, isfinite(x)), x) * y;
}

NDArray shift_count(const NDArray& y) {
  return clip(y, number(0), number(static_cast<double>(8 * size_of(y.dtype()) - 1)));
}

NDArray shift_left(const NDArray& x, const NDArray& y) { return left_shift(x, shift_count(y)); }
NDArray shift_right(const NDArray& x, const NDArray& y) { return right_shift(x, shift_count(y)); }

NDArray population_count(const NDArray& x) {
  NDArray count = filled(x.shape(), 0.0, x.dtype());
  NDArray rest = x;
  const NDArray one = scalar(1, x.dtype());
  for (size_t bit = 0; bit < 8 * size_of(x.dtype()); ++bit) {
    count = count + bitwise_and(rest, one);
    rest = right_shift(rest, one);
  }
  return astype(count, DType::kUInt8);
}

constexpr Op kOps[] = {
    {"tf.Div(x: array, y: array) -> z: x", "", bind<quotient>, kAnySizes | kComplex, "divide"},
    {"tf.TruncateDiv(x: array, y: array) -> z: x", "", bind<truncated_quotient>, kAnySizes,
     "truncate_divide"},
    {"tf.FloorDiv(x: array, y: array) -> z: x", "", bind<floored_quotient>, kAnySizes,
     "floor_divide"},
    {"tf.Mod(x: array, y: array) -> z: x", "", bind<truncated_rest>, kAnySizes, "fmod"},
    {"tf.FloorMod(x: array, y: array) -> z: x", "", bind<floored_rest>, kAnySizes, "remainder"},
    {"tf.Pow(x: array, fixed exponent: array) -> z: x", "", bind<power>, kAnySizes | kComplex,
     "pow"},
    {"tf.SquaredDifference(x: array, y: array) -> z: x", "", bind<squared_difference>,
     kAnySizes | kComplex},
    {"tf.DivNoNan(x: array, y: array) -> z: x", "", bind<div_no_nan>, kAnySizes | kComplex},
    {"tf.MulNoNan(x: array, y: array) -> z: x", "", bind<mul_no_nan>, kAnySizes | kComplex},
    {"tf.Xdivy(x: array, y: array) -> z: x", "", bind<xdivy>, kAnySizes | kComplex},
    {"tf.Xlogy(x: array, y: array) -> z: x", "", bind<xlogy>, kAnySizes | kComplex},
    {"tf.Xlog1py(x: array, y: array) -> z: x", "", bind<xlog1py>, kAnySizes | kComplex},
    {"tf.LeftShift(x: array, y: array) -> z: x", "", bind<shift_left>, kAnySizes, "left_shift"},
    {"tf.RightShift(x: array, y: array) -> z: x", "", bind<shift_right>, kAnySizes, "right_shift"},
    {"tf.PopulationCount(x: array) -> y: uint8", "", bind<population_count>, kAnySizes},
    {"tf.AddN(inputs: arrays) -> sum: inputs", "", bind<add_all>, kAnySizes | kComplex},
};

}  // namespace

std::span<const Op> arithmetic_ops() { return kOps; }

}  // namespace nd::tensorflow
