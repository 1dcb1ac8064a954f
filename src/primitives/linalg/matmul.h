#pragma once

#include "array/ndarray.h"

namespace nd {

/// NumPy's matmul: leading axes broadcast, and a vector is a row on the left, a column on the
/// right. Integers wrap, and bool gives whether any pair is true.
NDArray matmul(const NDArray& a, const NDArray& b);

}  // namespace nd
