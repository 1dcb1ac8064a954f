#include "array/apply.h"

#include <algorithm>

#include "array/deferral.h"
#include "array/elements.h"
#include "array/interruption.h"

namespace nd {
namespace {

bool in_inference = false;
const NDArray* offered = nullptr;

bool is_same_view(const NDArray& a, const NDArray& b) {
  return a.data() == b.data() && a.dtype() == b.dtype() && a.shape() == b.shape() &&
         a.is_contiguous() && b.is_contiguous();
}

bool can_use_offer(OutputUse use, ArraySpan inputs, DType dtype, const Shape& shape) {
  if (!offered || use == OutputUse::kFresh) return false;
  if (!offered->is_contiguous() || offered->dtype() != dtype || offered->shape() != shape) {
    return false;
  }
  return std::ranges::all_of(inputs, [use](const NDArray& x) {
    return !x || !may_overlap(x, *offered) ||
           (use == OutputUse::kElementwise && is_same_view(x, *offered));
  });
}

}  // namespace

InferenceScope::InferenceScope() : outer_(std::exchange(in_inference, true)) {}
InferenceScope::~InferenceScope() { in_inference = outer_; }

bool inferring() { return in_inference; }
bool deferring() { return Deferral::is_on() && !in_inference; }

OutputOffer::OutputOffer(const NDArray* out) : outer_(std::exchange(offered, out)) {}
OutputOffer::~OutputOffer() { offered = outer_; }

void reset_apply() {
  in_inference = false;
  offered = nullptr;
  Deferral::reset();
}

NDArray apply(const Primitive& primitive, ArraySpan inputs, DType dtype, const Shape& shape,
              FunctionRef<void(const NDArray& out)> compute, const Dims& saved) {
  if (in_inference) return NDArray::without_data(dtype, shape);
  NDArray out = can_use_offer(primitive.output_use, inputs, dtype, shape)
                    ? *std::exchange(offered, nullptr)
                    : NDArray::empty(dtype, shape);
  const Deferral at_once(false);
  if (out.size() > 0) compute(out);
  Tape::record(primitive, inputs, {&out, 1}, saved);
  return out;
}

Arrays apply_many(const Primitive& primitive, ArraySpan inputs,
                  std::initializer_list<ResultType> results,
                  FunctionRef<void(const Arrays& outs)> compute, const Dims& saved) {
  const auto make = in_inference ? NDArray::without_data : NDArray::empty;
  Arrays outs;
  for (const ResultType& result : results) outs.push_back(make(result.dtype, result.shape));
  if (in_inference) return outs;
  const Deferral at_once(false);
  if (std::ranges::any_of(outs, [](const NDArray& out) { return out.size() > 0; })) compute(outs);
  Tape::record(primitive, inputs, outs, saved);
  return outs;
}

NDArray apply_view(const Primitive& primitive, const NDArray& x, const Shape& shape,
                   const Dims& strides, int64_t offset, const Dims& saved) {
  if (in_inference) return NDArray::without_data(x.dtype(), shape);
  NDArray out = x.view(shape, strides, offset);
  Tape::record(primitive, {&x, 1}, {&out, 1}, saved);
  return out;
}

NDArray zero_gradient(const Backward&) { return {}; }

}  // namespace nd
