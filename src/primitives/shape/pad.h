#pragma once

#include "array/ndarray.h"

namespace nd {

/// NumPy's modes, in the order of pad's choices.
enum class PadMode : uint8_t { kConstant, kEdge, kReflect, kSymmetric, kWrap };

/// x with `widths[2 * axis]` elements before each axis and `widths[2 * axis + 1]` after it; none is
/// negative. Only a constant pad has `values`, which broadcast to [ndim, 2].
NDArray pad(const NDArray& x, const Dims& widths, PadMode mode, const NDArray& values = {});

}  // namespace nd
