#pragma once

#include <cstddef>

#include "core/dtype.h"

namespace nd::kernels {

/// Converts contiguous elements. Floats round once, to nearest even; integers wrap into narrower
/// integers; floats truncate into integers and saturate there, NaN giving 0; bool is "not zero".
void cast(DType from, const void* source, DType to, void* target, size_t count);

}  // namespace nd::kernels
