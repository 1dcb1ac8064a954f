#pragma once

#include "array/ndarray.h"

namespace nd {

/// For `count` lags from `first` on, the sum of a[j + lag] × v[j] over the terms that exist. The
/// vectors are both float64, or both int64, which wraps.
NDArray lagged_products(const NDArray& a, const NDArray& v, int64_t first, int64_t count);

}  // namespace nd
