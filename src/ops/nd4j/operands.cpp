#include "ops/nd4j/operands.h"

#include "array/elements.h"
#include "core/error.h"
#include "ops/checks.h"
#include "ops/registry/call.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/elementwise/logic.h"
#include "primitives/shape/views.h"

namespace nd::nd4j {

NDArray first_as_floats(OpCall& c) {
  const DType dtype = float_or_default(c.dtype_of(0));
  c.gives({dtype});
  return astype(c[0], dtype);
}

Axes axes_of(OpCall& c, size_t input, size_t first) {
  const Dims axes = c.ints_or_input(first, input);
  return (axes.empty() && !c.has(input)) || axes == Dims{INT32_MAX} ? Axes() : axes;
}

NDArray operand_of(OpCall& c, size_t input, size_t t_arg) {
  if (!c.has(input)) return scalar(c.t(t_arg), c.dtype_of(0));
  c.t(t_arg, 0);  // the input wins
  const NDArray x = astype(c[input], c.dtype_of(0));
  return x.size() == 1 ? reshape(x, {}) : x;
}

NDArray indices_in(OpCall& c, size_t input) {
  return is_integer(c.dtype_of(input)) ? c[input] : astype(c[input], DType::kInt64);
}

void require_same_dtype(ArraySpan arrays) {
  for (const NDArray& x : arrays) {
    if (x.dtype() == arrays[0].dtype()) continue;
    fail(ErrorCode::kDType, "expected inputs of one dtype, got ", arrays[0].dtype(), " and ",
         x.dtype());
  }
}

Arrays alike_inputs(OpCall& c, size_t first) {
  Arrays inputs = c.inputs(first);
  require_same_dtype(inputs);
  for (const NDArray& x : inputs) require_shape_of("each input", x, inputs[0].shape());
  return inputs;
}

NDArray quotient(const NDArray& a, const NDArray& b) {
  return is_float(a.dtype()) ? divide(a, b) : call("tf.Div", {a, b});
}

NDArray meets_condition(OpCall& c, const NDArray& x, size_t tolerance) {
  using Comparison = NDArray (*)(const NDArray&, const NDArray&);
  const NDArray value = scalar(c.t(0), x.dtype());
  const NDArray within = scalar(c.t(tolerance), x.dtype());
  const double mode = c.t(tolerance + 1);
  // Modes 2 to 7, and 10 to 13. Those for 6, 7, 12 and 13 compare the magnitude.
  static constexpr Comparison kComparisons[] = {
      nullptr, nullptr, less,    greater, less_equal, greater_equal, less,
      greater, nullptr, nullptr, equal,   not_equal,  greater_equal, less_equal};
  if (mode == 0) return less_equal(abs(x - value), within);
  if (mode == 1) return greater(abs(x - value), within);
  if (mode == 8) return isinf(x);
  if (mode == 9) return isnan(x);
  if (mode == 14) return isfinite(x);
  if (mode == 15) return logical_not(isfinite(x));
  for (int known = 2; known < std::ssize(kComparisons); ++known) {
    if (mode != known) continue;
    return kComparisons[known](known == 6 || known == 7 || known > 11 ? abs(x) : x, value);
  }
  fail(ErrorCode::kArgument, "expected a condition's number from 0 to 15, got ", mode);
}

bool is_fortran_order(int64_t code) {
  if (code == 'f' || code == -'f') return true;
  if (code == 'c' || code == -'c') return false;
  fail(ErrorCode::kArgument, "expected the order 99 (c) or 102 (f), got ", code);
}

}  // namespace nd::nd4j
