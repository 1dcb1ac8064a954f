#include "primitives/convert.h"

#include "array/apply.h"
#include "array/elements.h"
#include "array/promotion.h"
#include "core/error.h"
#include "primitives/shape/append.h"

namespace nd {

Arrays unshared(Arrays arrays) {
  for (NDArray& x : arrays) {
    if (!x) continue;
    const bool alone = x.header().references == 1 && x.buffer()->references == 1;
    // A cache keeps the layout in which it can grow.
    if (!alone || !(x.is_whole_buffer() || is_whole_cache(x))) x = copy(x);
  }
  return arrays;
}

NDArray astype(const NDArray& x, DType dtype) {
  return x.dtype() == dtype && !x.is_weak() ? x : filled(x.shape(), x, dtype);
}

NDArray as_values_for(const NDArray& values, DType dtype) {
  if (values.dtype() == DType::kFloat64 && !is_inexact(dtype) && values.has_data()) {
    verify({values}, [dtype](ArraySpan given) {
      const NDArray probe = number(0);
      for (double value : to_doubles(given[0])) {
        *probe.data<double>() = value;
        if (!fits(probe, dtype)) adapt(probe, dtype);
      }
    });
    return is_known(values) ? copy_elements(values, dtype) : astype(values.alias(), dtype);
  }
  return storable_as(values, dtype);
}

NDArray filled(const Shape& shape, const NDArray& value, DType dtype) {
  if (!shapes_agree(broadcast_shapes(value.shape(), shape), shape)) {
    fail(ErrorCode::kShape, "cannot broadcast ", value.shape(), " to ", shape);
  }
  return apply(Convert{dtype, shape}, {&value, 1});
}

NDArray filled(const Shape& shape, double value, DType dtype) {
  return filled(shape, scalar(value, dtype), dtype);
}

}  // namespace nd
