#pragma once

#include "array/ndarray.h"

namespace nd {

/// Integers compare exactly, whatever their dtypes, and with any whole plain number.
NDArray equal(const NDArray& a, const NDArray& b);
NDArray not_equal(const NDArray& a, const NDArray& b);
NDArray less(const NDArray& a, const NDArray& b);
NDArray less_equal(const NDArray& a, const NDArray& b);
NDArray greater(const NDArray& a, const NDArray& b);
NDArray greater_equal(const NDArray& a, const NDArray& b);

NDArray isnan(const NDArray& x);
NDArray isinf(const NDArray& x);
NDArray isfinite(const NDArray& x);
NDArray signbit(const NDArray& x);

}  // namespace nd
