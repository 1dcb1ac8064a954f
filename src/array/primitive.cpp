#include "array/primitive.h"

namespace nd {

Primitive Primitive::owned() const {
  Primitive copy = *this;
  if (!storage_) rules_->own(copy);
  return copy;
}

Types Primitive::infer(ArraySpan inputs) const {
  return rules_->infer ? rules_->infer(self_, inputs) : Types{infer_one(inputs)};
}

Layouts Primitive::only_view(const Primitive& primitive, ArraySpan inputs) {
  const Layout layout = primitive.view_one(inputs);
  return layout.exists ? Layouts{layout} : Layouts();
}

Arrays Primitive::listed(NDArray result) { return result ? Arrays{std::move(result)} : Arrays(); }

}  // namespace nd
