#pragma once

#include "array/ndarray.h"

namespace nd {

/// Of any dtypes: what is not zero is true.
NDArray logical_and(const NDArray& a, const NDArray& b);
NDArray logical_or(const NDArray& a, const NDArray& b);
NDArray logical_xor(const NDArray& a, const NDArray& b);
NDArray logical_not(const NDArray& x);

NDArray bitwise_and(const NDArray& a, const NDArray& b);
NDArray bitwise_or(const NDArray& a, const NDArray& b);
NDArray bitwise_xor(const NDArray& a, const NDArray& b);
NDArray bitwise_not(const NDArray& x);
NDArray left_shift(const NDArray& x, const NDArray& count);
NDArray right_shift(const NDArray& x, const NDArray& count);

}  // namespace nd
