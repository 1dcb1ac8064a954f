#pragma once

#include "array/ndarray.h"

// As SciPy defines them. Integers give float64.
namespace nd {

NDArray erf(const NDArray& x);
NDArray erfc(const NDArray& x);
NDArray erfinv(const NDArray& x);
NDArray ndtri(const NDArray& p);

NDArray lgamma(const NDArray& x);
NDArray digamma(const NDArray& x);
NDArray polygamma(const NDArray& n, const NDArray& x);
NDArray zeta(const NDArray& x, const NDArray& q);

/// The regularised incomplete functions.
NDArray igamma(const NDArray& a, const NDArray& x);
NDArray igammac(const NDArray& a, const NDArray& x);
NDArray betainc(const NDArray& a, const NDArray& b, const NDArray& x);

/// The derivative of igamma by a, which has no gradient itself.
NDArray igamma_grad_a(const NDArray& a, const NDArray& x);

}  // namespace nd
