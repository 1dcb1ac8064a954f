#pragma once

#include "array/ndarray.h"

namespace nd {

/// A view with one axis cut into `parts` equal runs: [..., parts, size / parts, ...].
NDArray split_axis(const NDArray& x, size_t axis, int64_t parts, const char* role);

/// x with the axes from `first` on as one.
NDArray merged_from(const NDArray& x, size_t first);

/// A vector as a view that broadcasts along one axis of an array with `ndim`.
NDArray along_axis(const NDArray& vector, int64_t axis, size_t ndim);

}  // namespace nd
