#pragma once

#include "array/ndarray.h"

namespace nd {

/// The exponential of square float64 matrices.
NDArray expm(const NDArray& a);

}  // namespace nd
