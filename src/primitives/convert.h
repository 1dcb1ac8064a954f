#pragma once

#include "array/ndarray.h"

namespace nd {

/// A contiguous copy.
NDArray copy(const NDArray& x);

/// x converted as kernels::cast converts, or x itself if it has the dtype.
NDArray astype(const NDArray& x, DType dtype);

/// A contiguous array of the value, converted and broadcast.
NDArray filled(const Shape& shape, const NDArray& value, DType dtype);
NDArray filled(const Shape& shape, double value, DType dtype);

}  // namespace nd
