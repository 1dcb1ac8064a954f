#include "primitives/convert.h"

#include "array/apply.h"
#include "array/elements.h"
#include "array/promotion.h"
#include "core/error.h"

namespace nd {
namespace {

// The backward pass itself undoes the broadcast and the conversion.
constexpr Primitive kConvert{"astype", [](const Backward& b) { return b.grad(); }};

}  // namespace

NDArray copy(const NDArray& x) { return filled(x.shape(), x, x.dtype()); }

Arrays unshared(Arrays arrays) {
  for (NDArray& x : arrays) {
    if (!x) continue;
    const bool alone = x.header().references == 1 && x.buffer()->references == 1;
    if (!alone || !x.is_whole_buffer()) x = copy(x);
  }
  return arrays;
}

NDArray astype(const NDArray& x, DType dtype) {
  return x.dtype() == dtype && !x.is_weak() ? x : filled(x.shape(), x, dtype);
}

NDArray as_values_for(const NDArray& values, DType dtype) {
  if (values.dtype() == DType::kFloat64 && !is_float(dtype) && values.has_data()) {
    const NDArray probe = number(0);
    for (double value : to_doubles(values)) {
      *probe.data<double>() = value;
      if (!fits(probe, dtype)) adapt(probe, dtype);
    }
    return copy_elements(values, dtype);
  }
  return storable_as(values, dtype);
}

NDArray filled(const Shape& shape, const NDArray& value, DType dtype) {
  if (!shapes_agree(broadcast_shapes(value.shape(), shape), shape)) {
    fail(ErrorCode::kShape, "cannot broadcast ", value.shape(), " to ", shape);
  }
  return apply(kConvert, {value}, dtype, shape,
               [&](const NDArray& out) { write_elements(value, out); });
}

NDArray filled(const Shape& shape, double value, DType dtype) {
  return filled(shape, scalar(value, dtype), dtype);
}

}  // namespace nd
