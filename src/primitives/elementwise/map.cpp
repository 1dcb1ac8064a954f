#include "primitives/elementwise/map.h"

#include "core/error.h"
#include "primitives/deferred/steps.h"

namespace nd {

NDArray map_elements(const Primitive& primitive, const kernels::TypedLoop& loop, ArraySpan inputs,
                     DType dtype) {
  if (!loop.loop) fail(ErrorCode::kDType, primitive.name, " is not defined for ", dtype);
  const auto compute = [&](const NDArray& out) {
    const kernels::StridedView views[kernels::kMaxLoopInputs] = {
        inputs.front().strided(), inputs[inputs.size() / 2].strided(), inputs.back().strided()};
    kernels::map(loop, {views, inputs.size()}, out.strided());
  };
  const Shape& first = inputs.front().shape();
  if (!deferring() &&
      std::ranges::all_of(inputs, [&](const NDArray& x) { return x.shape() == first; })) {
    return apply(primitive, inputs, dtype, first, compute);
  }
  Shape shape = first;
  for (const NDArray& x : inputs.subspan(1)) shape = broadcast_shapes(shape, x.shape());
  if (deferring()) {
    if (NDArray result = defer_map(loop, inputs, dtype, shape)) return result;
  }
  return apply(primitive, inputs, dtype, shape, compute);
}

}  // namespace nd
