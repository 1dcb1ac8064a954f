#include "array/elements.h"
#include "core/error.h"
#include "ops/checks.h"
#include "ops/nd4j/operands.h"
#include "ops/nd4j/row.h"
#include "ops/registry/call.h"
#include "ops/tensorflow/conventions.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/elementwise/exponential.h"
#include "primitives/elementwise/logic.h"
#include "primitives/elementwise/rounding.h"
#include "primitives/elementwise/selection.h"
#include "primitives/elementwise/special.h"
#include "primitives/elementwise/trigonometric.h"
#include "primitives/nn/pointwise.h"
#include "primitives/reduce/reduce.h"
#include "primitives/shape/join.h"
#include "primitives/shape/views.h"

namespace nd::nd4j {
namespace {

NDArray reverse_subtract(const NDArray& a, const NDArray& b) { return b - a; }
NDArray reverse_divide(const NDArray& a, const NDArray& b) { return quotient(b, a); }
NDArray squared_difference(const NDArray& a, const NDArray& b) { return square(a - b); }

NDArray floor_quotient(const NDArray& a, const NDArray& b) {
  return is_float(a.dtype()) ? floor(a / b) : quotient(a, b);
}

NDArray floor_modulo(const NDArray& a, const NDArray& b) { return call("tf.FloorMod", {a, b}); }
NDArray truncated_modulo(const NDArray& a, const NDArray& b) { return call("tf.Mod", {a, b}); }

NDArray modulo(const NDArray& a, const NDArray& b) {
  return is_float(a.dtype()) ? remainder(a, b) : truncated_modulo(a, b);
}

/// An integer to a negative power loses its fraction.
NDArray power(const NDArray& base, const NDArray& exponent) {
  return is_float(base.dtype()) ? pow(base, exponent) : call("onnx.Pow", {base, exponent});
}

NDArray logarithm_to_base(const NDArray& x, const NDArray& base) { return log(x) / log(base); }
NDArray second(const NDArray& a, const NDArray& b) {
  return broadcast_to(b, broadcast_shapes(a.shape(), b.shape()));
}

NDArray round_away_from_zero(const NDArray& x) {
  if (!is_float(x.dtype())) return x;
  // Adding a half first would round the largest number below it up.
  const NDArray whole = trunc(x);
  return whole + trunc((x - where(isinf(x), number(0), whole)) * 2);
}

/// ND4J's approximation of 1.7159 tanh(2x/3).
NDArray rational_tanh(const NDArray& x) {
  const NDArray y = x * (2.0 / 3);
  const NDArray squared = square(y);
  // It is written for each side, since abs and sign would lose the slope at 0.
  const NDArray side = where(less(y, number(0)), scalar(-1, x.dtype()), scalar(1, x.dtype()));
  return side * (1 - 1 / (side * y + squared + square(squared) * 1.41645 + 1)) * 1.7159;
}

NDArray with_scalar(OpCall& c, Row::Binary function) {
  const NDArray operand = operand_of(c, 1, 0);
  require_shape_of("the scalar", operand, {});
  return function(c[0], operand);
}

template <Row::Binary kFunction>
NDArray scalar_op(OpCall& c) {
  return astype(with_scalar(c, kFunction), c.dtype_of(0));
}

template <Row::Binary kFunction>
NDArray scalar_test(OpCall& c) {
  return with_scalar(c, kFunction);
}

/// An element is true unless it equals the tArg.
NDArray logical(OpCall& c, Row::Binary function) {
  const auto truth = [&](size_t i) { return not_equal(c[i], scalar(c.t(0, 0), c.dtype_of(i))); };
  return function(truth(0), truth(1));
}

NDArray rotate_left(const NDArray& x, const NDArray& count) {
  if (!is_integer(x.dtype())) fail(ErrorCode::kDType, "expected integers, got ", x.dtype());
  const size_t size = size_of(x.dtype());
  const DType plain = size == 1   ? DType::kUInt8
                      : size == 2 ? DType::kUInt16
                      : size == 4 ? DType::kUInt32
                                  : DType::kUInt64;
  const NDArray bits = astype(x, plain);
  const auto wrapped = [&](const NDArray& n) {
    return bitwise_and(astype(n, plain), number(static_cast<double>(8 * size - 1)));
  };
  return bitwise_or(left_shift(bits, wrapped(count)), right_shift(bits, wrapped(-count)));
}

NDArray rotate_right(const NDArray& x, const NDArray& count) { return rotate_left(x, -count); }

/// ND4J widens to 64 bits first, so a sign counts for all the bits above it.
NDArray differing_bits(OpCall& c) {
  require_shape_of("y", c[1], c[0].shape());
  const NDArray counts =
      call("tf.PopulationCount", {astype(bitwise_xor(c[0], c[1]), DType::kInt64)});
  return astype(sum(counts), DType::kInt64);
}

NDArray cast(OpCall& c) {
  const DType dtype = c.result_dtype(c.i_count() > 0 ? dtype_coded(c.i(0)) : c.dtype_of(0));
  return tensorflow::wrapping_cast(c[0], dtype);
}

NDArray clip_by_value(OpCall& c) {
  const NDArray low = operand_of(c, 1, 0);
  const NDArray high = operand_of(c, 2, 1);
  if (!c.has(1) && c.t(0) > c.t(1)) {
    fail(ErrorCode::kArgument, "expected the lower bound first, got ", c.t(0), " and ", c.t(1));
  }
  return clip(c[0], low, high);
}

/// With a second input, that is both what is tested and what is set.
NDArray compare_and_set(OpCall& c) {
  const NDArray value = operand_of(c, 1, 1);
  require_broadcast_of("y", value, c[0].shape());
  return where(meets_condition(c, c.has(1) ? value : c[0], 2), value, c[0]);
}

NDArray compare_and_replace(OpCall& c) {
  require_broadcast_of("y", c[1], c[0].shape());
  return where(meets_condition(c, c[0], 2), astype(c[1], c.dtype_of(0)), c[0]);
}

NDArray add_all(OpCall& c) { return call("tf.AddN", {alike_inputs(c)}); }

constexpr Row kRows[] = {
    {"abs", abs},
    {"neg", negative},
    {"sign", sign},
    {"square", [](const NDArray& x) { return astype(square(x), x.dtype()); }},
    {"cube", [](const NDArray& x) { return astype(square(x) * x, x.dtype()); }},
    {"Reciprocal", [](const NDArray& x) { return quotient(scalar(1, x.dtype()), x); }},
    {"floor", floor},
    {"ceil", ceil},
    {"round", round_away_from_zero},
    {"sqrt", [](OpCall& c) { return sqrt(first_as_floats(c)); }},
    {"rsqrt", [](OpCall& c) { return rsqrt(first_as_floats(c)); }},
    {"exp", exp, kFloats},
    {"expm1", expm1, kFloats},
    {"log", log, kFloats},
    {"log1p", log1p, kFloats},
    {"erf", erf, kFloats},
    {"erfc", erfc, kFloats},
    {"sin", sin, kFloats},
    {"cos", cos, kFloats},
    {"tan", tan, kFloats},
    {"asin", asin, kFloats},
    {"acos", acos, kFloats},
    {"atan", atan, kFloats},
    {"sinh", sinh, kFloats},
    {"cosh", cosh, kFloats},
    {"tanh", tanh, kFloats},
    {"asinh", asinh, kFloats},
    {"acosh", acosh, kFloats},
    {"atanh", atanh, kFloats},
    {"rational_tanh", rational_tanh, kFloats},
    {"rectified_tanh", [](const NDArray& x) { return relu(tanh(x)); }, kFloats},
    {"isnan", isnan, kGivesBool},
    {"isinf", isinf, kGivesBool},
    {"isfinite", isfinite, kGivesBool},
    {"identity", identity, kMoves},
    {"cast", cast, kMoves},

    {"add", add},
    {"subtract", subtract},
    {"reversesubtract", reverse_subtract},
    {"multiply", multiply},
    {"divide", quotient},
    {"reversedivide", reverse_divide},
    {"floordiv", floor_quotient},
    {"floormod", floor_modulo},
    {"mod", modulo},
    {"squaredsubtract", squared_difference},
    {"Pow", power},
    {"maximum", maximum},
    {"minimum", minimum},
    {"tf_atan2", atan2},
    {"assign", second},
    {"equals", equal, kGivesBool},
    {"not_equals", not_equal, kGivesBool},
    {"less", less, kGivesBool},
    {"less_equal", less_equal, kGivesBool},
    {"greater", greater, kGivesBool},
    {"greater_equal", greater_equal, kGivesBool},
    {"and", [](OpCall& c) { return logical(c, logical_and); }, kGivesBool},
    {"or", [](OpCall& c) { return logical(c, logical_or); }, kGivesBool},
    {"xor", [](OpCall& c) { return logical(c, logical_xor); }, kGivesBool},

    {"bitwise_and", bitwise_and},
    {"bitwise_or", bitwise_or},
    {"bitwise_xor", bitwise_xor},
    {"shift_bits", left_shift},
    {"rshift_bits", right_shift},
    {"cyclic_shift_bits", rotate_left},
    {"cyclic_rshift_bits", rotate_right},
    {"bits_hamming_distance", differing_bits, kGivesInt64},

    {"add_scalar", scalar_op<add>},
    {"sub_scalar", scalar_op<subtract>},
    {"rsub_scalar", scalar_op<reverse_subtract>},
    {"mul_scalar", scalar_op<multiply>},
    {"div_scalar", scalar_op<quotient>},
    {"rdiv_scalar", scalar_op<reverse_divide>},
    {"fmod_scalar", scalar_op<truncated_modulo>},
    {"max_scalar", scalar_op<maximum>},
    {"scalar_min", scalar_op<minimum>},
    {"set_scalar", scalar_op<second>},
    {"pow", scalar_op<power>},
    {"log_x", scalar_op<logarithm_to_base>, kFloats},
    {"step", scalar_op<greater>},
    {"equals_scalar", scalar_test<equal>, kGivesBool},
    {"notequals_scalar", scalar_test<not_equal>, kGivesBool},
    {"lessthan_scalar", scalar_test<less>, kGivesBool},
    {"lessthanorequal_scalar", scalar_test<less_equal>, kGivesBool},
    {"greaterthan_scalar", scalar_test<greater>, kGivesBool},
    {"greaterthanorequal_scalar", scalar_test<greater_equal>, kGivesBool},

    {"ClipByValue", clip_by_value},
    {"match_condition_transform", [](OpCall& c) { return meets_condition(c, c[0]); }, kGivesBool},
    {"cas", compare_and_set},
    {"car", compare_and_replace},

    {"mergeadd", add_all},
    {"mergeavg", [](OpCall& c) { return add_all(c) / c.input_count(); }, kFloats},
    {"mergemax", [](OpCall& c) { return max(stack(alike_inputs(c), 0), Dims{0}); }},
    {"mergemaxindex",
     [](OpCall& c) {
       const DType dtype = c.result_dtype(dtype_coded(c.i(0, 9)));
       return astype(argmax(stack(alike_inputs(c), 0), 0), dtype);
     }},
};

}  // namespace

Rows elementwise_rows() { return kRows; }

}  // namespace nd::nd4j
