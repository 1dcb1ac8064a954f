#pragma once

#include "array/apply.h"
#include "kernels/elementwise/map.h"

namespace nd {

/// Applies a loop to inputs broadcast together. Plain numbers must have been adapted; other inputs
/// are converted on the way in, and results on the way out.
NDArray map_elements(const Primitive& primitive, const kernels::TypedLoop& loop, ArraySpan inputs,
                     DType dtype);

}  // namespace nd
