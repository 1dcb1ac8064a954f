#include "program/transcript.h"

#include "array/apply.h"
#include "core/error.h"

namespace nd {

Arrays Transcript::process(const Primitive& primitive, ArraySpan inputs) {
  const Effect effect = primitive.traits().effect;
  if (effect == Effect::kWrites) fail_to_read();
  Types types;
  if (primitive.is_view()) {
    for (const Layout& layout : primitive.view(inputs)) {
      types.push_back({inputs.back().dtype(), layout.shape});
    }
  } else {
    types = primitive.infer(inputs);
  }
  // Only this view has another dtype than its input.
  bool has_complex = primitive.name() == std::string_view("regroup_parts");
  for (const NDArray& x : inputs) has_complex = has_complex || (x && is_complex(x.dtype()));
  for (const Type& type : types) has_complex = has_complex || is_complex(type.dtype);
  if (has_complex) fail(ErrorCode::kUnsupported, "complex numbers cannot be exported");
  bool is_computed = effect <= Effect::kMayFail;
  for (const NDArray& x : inputs) is_computed = is_computed && (!x || is_constant(x));
  Arrays outputs;
  for (const Type& type : types) {
    outputs.push_back(parameter(type));
    is_computed = is_computed && outputs.back().size() <= kMaxComputedElements;
  }
  if (is_computed) outputs = evaluate(primitive, inputs);
  steps.push_back({primitive.owned(), {inputs.begin(), inputs.end()}, outputs});
  return outputs;
}

void Transcript::prepare_to_read(const NDArray& x) {
  if (!is_constant(x)) fail_to_read();
}

}  // namespace nd
