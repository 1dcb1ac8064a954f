#include "primitives/elementwise/map.h"

#include "array/elements.h"
#include "core/error.h"
#include "primitives/complex.h"

namespace nd {

Type Map::infer(ArraySpan inputs) const {
  Type type{dtype, inputs[0].shape()};
  for (const NDArray& x : inputs.subspan(1)) {
    if (x.shape() != type.shape) type.shape = broadcast_shapes(type.shape, x.shape());
  }
  return type;
}

void Map::eval(ArraySpan inputs, const NDArray& out) const {
  const kernels::StridedView views[kernels::kMaxLoopInputs] = {
      inputs.front().strided(), inputs[inputs.size() / 2].strided(), inputs.back().strided()};
  kernels::map(loop, {views, inputs.size()}, out.strided());
}

NDArray Map::vjp(const Backward& b) const {
  if (!gradient) fail(ErrorCode::kUnsupported, traits.name, " has no gradient");
  if (traits.coupling == Coupling::kNone) return gradient(b);
  return holomorphic_gradient(b, [&](const Backward& real) { return gradient(real); });
}

NDArray map_elements(const MapRule& rule, const kernels::TypedLoop& loop, ArraySpan inputs,
                     DType dtype) {
  if (!loop.loop) fail(ErrorCode::kDType, rule.traits.name, " is not defined for ", dtype);
  for (size_t i = 0; i < inputs.size(); ++i) check_conversion(inputs[i].dtype(), loop.inputs[i]);
  return nd::apply(Map{rule.traits, rule.gradient, loop, dtype}, inputs);
}

}  // namespace nd
