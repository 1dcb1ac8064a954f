#pragma once

#include "array/ndarray.h"

namespace nd {

/// The float64 window a - (1 - a - b)·cos θ + b·cos 2θ, whose peak is 1.
NDArray cosine_window(int64_t size, bool periodic, double a, double b);

}  // namespace nd
