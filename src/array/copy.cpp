#include "array/copy.h"

#include "array/apply.h"
#include "array/elements.h"

namespace nd {

Type Convert::infer(ArraySpan inputs) const {
  check_conversion(inputs[0].dtype(), dtype);
  // During inference, the shape may know less than the input does, and has the last word.
  if (inferring() && shape.size() >= inputs[0].ndim()) return {dtype, shape};
  return {dtype, broadcast_shapes(inputs[0].shape(), shape)};
}

void Convert::eval(ArraySpan inputs, const NDArray& out) const { write_elements(inputs[0], out); }

// The backward pass itself undoes the broadcast and the conversion.
NDArray Convert::vjp(const Backward& b) const { return b.grad(); }

NDArray copy(const NDArray& x) { return apply(Convert{x.dtype()}, {&x, 1}); }

}  // namespace nd
