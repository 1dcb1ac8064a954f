#pragma once

#include "array/ndarray.h"

namespace nd {

// Of square float32 or float64 matrices. At a singular one, asking for a gradient is an error.

NDArray determinant(const NDArray& a);

/// The determinant's sign, and the logarithm of its magnitude.
Arrays log_determinant(const NDArray& a);

}  // namespace nd
