#pragma once

#include "array/ndarray.h"

namespace nd {

NDArray add(const NDArray& a, const NDArray& b);
NDArray subtract(const NDArray& a, const NDArray& b);
NDArray multiply(const NDArray& a, const NDArray& b);
/// Integers give float64.
NDArray divide(const NDArray& a, const NDArray& b);
NDArray negative(const NDArray& x);
NDArray square(const NDArray& x);
NDArray abs(const NDArray& x);
NDArray sign(const NDArray& x);
NDArray copysign(const NDArray& magnitude, const NDArray& sign);

// A double stands for a plain number.
inline NDArray operator-(const NDArray& x) { return negative(x); }
inline NDArray operator+(const NDArray& a, const NDArray& b) { return add(a, b); }
inline NDArray operator-(const NDArray& a, const NDArray& b) { return subtract(a, b); }
inline NDArray operator*(const NDArray& a, const NDArray& b) { return multiply(a, b); }
inline NDArray operator/(const NDArray& a, const NDArray& b) { return divide(a, b); }
NDArray operator+(const NDArray& a, double b);
NDArray operator-(const NDArray& a, double b);
NDArray operator*(const NDArray& a, double b);
NDArray operator/(const NDArray& a, double b);
NDArray operator-(double a, const NDArray& b);
NDArray operator/(double a, const NDArray& b);

}  // namespace nd
