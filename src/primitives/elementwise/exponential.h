#pragma once

#include "array/ndarray.h"

// Integers give the dtype that float_for() names, except in pow.
namespace nd {

NDArray exp(const NDArray& x);
NDArray exp2(const NDArray& x);
NDArray expm1(const NDArray& x);
NDArray log(const NDArray& x);
NDArray log1p(const NDArray& x);
NDArray log2(const NDArray& x);
NDArray log10(const NDArray& x);
NDArray logaddexp(const NDArray& a, const NDArray& b);
NDArray sigmoid(const NDArray& x);
NDArray softplus(const NDArray& x);

NDArray sqrt(const NDArray& x);
NDArray rsqrt(const NDArray& x);
NDArray cbrt(const NDArray& x);
NDArray hypot(const NDArray& a, const NDArray& b);

/// An integer to a negative integer power is an error.
NDArray pow(const NDArray& base, const NDArray& exponent);

}  // namespace nd
