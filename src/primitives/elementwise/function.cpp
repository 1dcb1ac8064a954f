#include "primitives/elementwise/function.h"

#include <algorithm>

#include "array/promotion.h"
#include "core/error.h"
#include "kernels/complex/elementwise.h"
#include "primitives/elementwise/map.h"

namespace nd {
namespace {

NDArray compute(const Elementwise& function, ArraySpan inputs, bool writes_bool) {
  const DType dtype = function.dtype(result_dtype(inputs));
  DType computed = function.loops.computed_as(dtype);
  const kernels::Loop run = is_complex(dtype) ? kernels::complex_loop(function.loops, computed)
                                              : function.loops[computed];
  const kernels::TypedLoop loop{
      run, {computed, computed, computed}, writes_bool ? DType::kBool : computed};
  const DType result = writes_bool ? DType::kBool : dtype;
  if (std::ranges::none_of(inputs, &NDArray::is_weak)) {
    return map_elements(function.rule, loop, inputs, result);
  }
  NDArray adapted[kernels::kMaxLoopInputs];
  for (size_t i = 0; i < inputs.size(); ++i) adapted[i] = adapt(inputs[i], dtype);
  return map_elements(function.rule, loop, {adapted, inputs.size()}, result);
}

}  // namespace

DType as_promoted(DType promoted) { return promoted; }
DType bool_as_int8(DType promoted) { return promoted == DType::kBool ? DType::kInt8 : promoted; }
DType integers_as_float64(DType promoted) {
  return is_inexact(promoted) ? promoted : DType::kFloat64;
}

DType refuse_bool(DType promoted) {
  if (promoted != DType::kBool) return promoted;
  fail(ErrorCode::kDType, "expected numbers, got bool; use a logical op, or convert with astype");
}

NDArray Elementwise::operator()(const NDArray& x) const { return compute(*this, {&x, 1}, false); }

NDArray Elementwise::operator()(const NDArray& a, const NDArray& b) const {
  return compute(*this, {a, b}, false);
}

NDArray Elementwise::operator()(const NDArray& a, const NDArray& b, const NDArray& c) const {
  return compute(*this, {a, b, c}, false);
}

NDArray Elementwise::test(ArraySpan inputs) const { return compute(*this, inputs, true); }

}  // namespace nd
