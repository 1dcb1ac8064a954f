// Elementwise ops and conversions.
#include <algorithm>
#include <cmath>

#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"
#include "ops/onnx/families.h"
#include "ops/tensorflow/conventions.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/elementwise/exponential.h"
#include "primitives/elementwise/logic.h"
#include "primitives/elementwise/rounding.h"
#include "primitives/elementwise/selection.h"
#include "primitives/reinterpret.h"
#include "primitives/shape/views.h"

namespace nd::onnx {
namespace {

using tensorflow::divisor;
using tensorflow::kCastLimit;
using tensorflow::wrapping_cast;

using Binary = NDArray (*)(const NDArray&, const NDArray&);

NDArray quotient(const NDArray& a, const NDArray& b) {
  return is_float(a.dtype()) ? a / b : truncate_divide(a, divisor(a, b));
}

/// Integers as floats of that dtype, or as float64 if it would round one, and so lose its parity.
NDArray exactly(const NDArray& integers, DType dtype) {
  if (inferring()) return astype(integers, dtype);
  const auto is_exact = [&](double n) { return std::fabs(n) <= largest_exact_integer(dtype); };
  return astype(integers,
                std::ranges::all_of(to_doubles(integers), is_exact) ? dtype : DType::kFloat64);
}

/// The result has the base's dtype, so an integer's negative power truncates.
NDArray power(const NDArray& base, const NDArray& exponent) {
  const DType dtype = base.dtype();
  if (is_float(exponent.dtype())) {
    return wrapping_cast(pow(is_float(dtype) ? base : astype(base, DType::kFloat64), exponent),
                         dtype);
  }
  if (is_float(dtype)) return astype(pow(base, exactly(exponent, widen_half(dtype))), dtype);
  const NDArray vanishes = logical_and(less(exponent, number(0)), not_equal(abs(base), number(1)));
  return astype(except_where(vanishes, pow(base, abs(astype(exponent, DType::kInt64)))), dtype);
}

NDArray modulo(const NDArray& a, const NDArray& b, bool truncates) {
  return truncates ? fmod(a, divisor(a, b)) : remainder(a, divisor(a, b));
}

enum class Direction : uint8_t { kLeft, kRight };

NDArray shift(const NDArray& x, const NDArray& count, Direction direction) {
  return direction == Direction::kLeft ? left_shift(x, count) : right_shift(x, count);
}

NDArray is_infinite(const NDArray& x, bool negative, bool positive) {
  if (negative && positive) return isinf(x);
  if (!negative && !positive) return filled(x.shape(), 0.0, DType::kBool);
  return equal(x, scalar(positive ? INFINITY : -INFINITY, x.dtype()));
}

NDArray fold(Binary combine, const Arrays& terms) {
  if (terms.empty()) fail(ErrorCode::kArgument, "expected at least one input");
  NDArray result = terms[0];
  for (size_t i = 1; i < terms.size(); ++i) result = combine(result, terms[i]);
  return result;
}

NDArray largest(const Arrays& terms) { return fold(maximum, terms); }
NDArray smallest(const Arrays& terms) { return fold(minimum, terms); }
NDArray total(const Arrays& terms) { return fold(add, terms); }
NDArray average(const Arrays& terms) { return total(terms) / static_cast<double>(terms.size()); }

/// In the order of the signature's choices.
constexpr Binary kAlignable[] = {add,  subtract, multiply,    quotient,   power,      equal,
                                 less, greater,  logical_and, logical_or, logical_xor};
enum class Alignable : uint8_t {};

/// Before opset 7, only the second operand broadcasts, and its axes may begin at any of the
/// first's.
NDArray aligned(const NDArray& a, NDArray b, Alignable op, bool broadcast,
                std::optional<int64_t> axis) {
  // One element needs no axis, and an unknown size may turn out to be 1.
  if (broadcast && axis && b.size() == kUnknown) throw ShapeNotKnown{};
  if (broadcast && axis && b.size() != 1) {
    const size_t end = normalize_axis(*axis, a.ndim()) + b.ndim();
    if (end > a.ndim()) {
      fail(ErrorCode::kShape, "cannot align ", b.shape(), " with axis ", *axis, " of ", a.shape());
    }
    b = reshape(b, b.shape() + Shape::filled(a.ndim() - end, 1));
  }
  return kAlignable[static_cast<size_t>(op)](a, b);
}

/// Floats that become bytes are quantised, as before an integer product.
NDArray cast(const NDArray& x, DType dtype) {
  const NDArray y = wrapping_cast(x, dtype);
  return is_integer(dtype) && size_of(dtype) == 1 ? Tape::quantized({x}, y) : y;
}

NDArray cast_like(const NDArray& x, const NDArray& target) {
  if (!x.has_rank()) throw ShapeNotKnown{};
  return cast(x, target.dtype());
}

NDArray bit_cast(const NDArray& x, DType dtype) {
  if (size_of(dtype) != size_of(x.dtype())) {
    fail(ErrorCode::kDType, "expected a dtype as wide as ", x.dtype(), ", got ", dtype);
  }
  return dtype == DType::kBool ? astype(x, dtype) : reinterpret(x, dtype);
}

constexpr Op kOps[] = {
    {"onnx.Div(A: array, B: array) -> C: A", "", bind<quotient>, kAnySizes, "divide"},
    {"onnx.Pow(X: array, fixed exponent: array) -> Z: X", "", bind<power>, kAnySizes, "pow"},
    {"onnx.Mod(A: array, B: array, *, fmod: bool = false) -> C: A", "", bind<modulo>, kAnySizes,
     "remainder"},
    {"onnx.BitShift(X: array, Y: array, *, direction: 'LEFT'|'RIGHT') -> Z: X", "", bind<shift>,
     kAnySizes},
    {"onnx.IsInf(X: array, *, detect_negative: bool = true, detect_positive: bool = true) -> Y: "
     "bool",
     "", bind<is_infinite>, kAnySizes, "isinf"},
    {"onnx.Max(data: arrays) -> y: promote(data)", "", bind<largest>, kAnySizes, "maximum"},
    {"onnx.Min(data: arrays) -> y: promote(data)", "", bind<smallest>, kAnySizes, "minimum"},
    {"onnx.Sum(data: arrays) -> y: promote(data)", "", bind<total>, kAnySizes},
    {"onnx.Mean(data: arrays) -> y: promote(data)", "", bind<average>, kAnySizes},
    {"onnx._Aligned(A: array, B: array, *, "
     "op: 'add'|'sub'|'mul'|'div'|'pow'|'equal'|'less'|'greater'|'and'|'or'|'xor', "
     "broadcast: bool = false, axis: int?) -> C: op=equal/less/greater? bool | A",
     "", bind<aligned>, kAnySizes},
    {"onnx.Cast(input: array, *, to: dtype) -> output: to", kCastLimit, bind<cast>,
     kAnySizes | kMovesElements, "astype"},
    {"onnx.CastLike(input: array, target_type: array) -> output: target_type", kCastLimit,
     bind<cast_like>, kAnyRank, "astype"},
    {"onnx.BitCast(input: array, *, to: dtype) -> output: to", "", bind<bit_cast>, kAnySizes},
};

}  // namespace

std::span<const Op> math_ops() { return kOps; }

}  // namespace nd::onnx
