#pragma once

#include "array/ndarray.h"

namespace nd {

/// NumPy's matmul: leading axes broadcast, and a vector is a row on the left, a column on the
/// right.
NDArray matmul(const NDArray& a, const NDArray& b);

}  // namespace nd
