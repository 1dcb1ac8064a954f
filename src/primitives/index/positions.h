#pragma once

#include "array/ndarray.h"
#include "kernels/index/positions.h"

namespace nd {

using kernels::IndexMode;

/// Checked places in an array. Its axes from `first` to below `last` count as one, in C order, and
/// `positions` (contiguous uint32, which no caller of an op can reach) says where along that.
struct Selection {
  NDArray positions;
  size_t first;
  size_t last;

  /// The shape of what it selects: the positions' axes stand in place of those that they index.
  Shape shape_from(const Shape& source) const {
    return source.first(first) + positions.shape() + source.from(last);
  }
};

/// x if it holds integers; whole floats as int64. Anything else is an error about `role`, a
/// literal.
NDArray as_integers(const NDArray& x, const char* role);

/// The same for numbers that cannot be negative, as contiguous int64 if x has data.
NDArray as_counts(const NDArray& x, const char* role);

/// Whole slices across one axis, as take chooses them.
Selection select_slices(const Shape& shape, const NDArray& indices, int64_t axis,
                        IndexMode mode = IndexMode::kRaise);

/// An element for each index, as take_along_axis chooses them.
Selection select_along_axis(const Shape& shape, const NDArray& indices, int64_t axis);

/// A slice for each tuple along the last axis of the indices. The first `batch_dims` axes of the
/// shape and of the indices run together.
Selection select_tuples(const Shape& shape, const NDArray& indices, int64_t batch_dims);

/// The positions, in C order, of the elements that are not zero.
NDArray nonzero_positions(const NDArray& x);

/// Each position in a vector from as_counts(), as often as the count there says.
NDArray repeated_positions(const NDArray& counts);

/// A bool for each position: whether it comes again later. All are below `size`.
NDArray superseded(const NDArray& positions, int64_t size);

/// The int32 coordinates [ndim, count] of positions in an array of the shape.
NDArray coordinates_of(const NDArray& positions, const Shape& shape);

}  // namespace nd
