#pragma once

#include "array/ndarray.h"

namespace nd {

/// The parts, promoted, one after another along an axis that they have, or along a new one.
NDArray concat(ArraySpan parts, int64_t axis);
NDArray stack(ArraySpan parts, int64_t axis);

/// Views of consecutive pieces, whose sizes add up to that of the axis.
Arrays split_into(const NDArray& x, size_t axis, const Dims& sizes);

/// A view of each slice across the axis.
Arrays unstack(const NDArray& x, int64_t axis);

/// A number of pieces, after refusing one that is unknown or too large.
size_t checked_pieces(int64_t count);

}  // namespace nd
