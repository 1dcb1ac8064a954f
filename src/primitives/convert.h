#pragma once

#include "array/copy.h"

namespace nd {

/// The arrays, with a copy in place of each that anything else still holds.
Arrays unshared(Arrays arrays);

/// x converted as kernels::cast converts, or x itself if it has the dtype.
NDArray astype(const NDArray& x, DType dtype);

/// storable_as() for an argument that may have been a list: that arrives as float64, so float64
/// values that an integer dtype holds exactly pass too.
NDArray as_values_for(const NDArray& values, DType dtype);

/// A contiguous array of the value, converted and broadcast.
NDArray filled(const Shape& shape, const NDArray& value, DType dtype);
NDArray filled(const Shape& shape, double value, DType dtype);

}  // namespace nd
