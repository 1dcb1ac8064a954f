#pragma once

#include "array/ndarray.h"

namespace nd {

/// Inserts an axis of `depth` that is `on` at each index and `off` elsewhere. Both are scalars of
/// the result's dtype.
NDArray mark_indices(const NDArray& indices, int64_t depth, size_t axis, const NDArray& on,
                     const NDArray& off, bool wrap_negative);

}  // namespace nd
