#pragma once

#include "kernels/index/rows.h"
#include "primitives/index/positions.h"

// Reading and writing by index. Negative indices count from the end, and one out of range is an
// error.
namespace nd {

using kernels::Combine;

/// A copy of what the selection, made for x's shape, picks from x.
NDArray gather(const NDArray& x, const Selection& selection);

/// A copy of x, with the updates combined into the selection in C order. They broadcast to the
/// shape that gather() would give, and are converted as astype converts.
NDArray scatter(const NDArray& x, const Selection& selection, const NDArray& updates,
                Combine combine);

/// The transpose of gather(): zeros of the shape, with the updates added into the selection.
NDArray scatter_add(const Shape& shape, const Selection& selection, const NDArray& updates);

inline NDArray take(const NDArray& x, const NDArray& indices, int64_t axis) {
  return gather(x, select_slices(x.shape(), indices, axis));
}

inline NDArray take_along_axis(const NDArray& x, const NDArray& indices, int64_t axis) {
  return gather(x, select_along_axis(x.shape(), indices, axis));
}

}  // namespace nd
