#pragma once

#include "array/ndarray.h"

// Integers give the dtype that float_for() names.
namespace nd {

NDArray sin(const NDArray& x);
NDArray cos(const NDArray& x);
NDArray tan(const NDArray& x);
NDArray asin(const NDArray& x);
NDArray acos(const NDArray& x);
NDArray atan(const NDArray& x);
NDArray atan2(const NDArray& y, const NDArray& x);

NDArray sinh(const NDArray& x);
NDArray cosh(const NDArray& x);
NDArray tanh(const NDArray& x);
NDArray asinh(const NDArray& x);
NDArray acosh(const NDArray& x);
NDArray atanh(const NDArray& x);

}  // namespace nd
