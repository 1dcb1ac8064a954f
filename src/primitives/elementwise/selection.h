#pragma once

#include "array/ndarray.h"

namespace nd {

/// a where the condition is not zero, and b elsewhere.
NDArray where(const NDArray& condition, const NDArray& a, const NDArray& b);

/// x where the condition holds, or where it does not; 0 elsewhere, even if x is NaN there.
NDArray only_where(const NDArray& condition, const NDArray& x);
NDArray except_where(const NDArray& condition, const NDArray& x);

/// NaN wins, except in fmax and fmin. A tie shares the gradient equally.
NDArray maximum(const NDArray& a, const NDArray& b);
NDArray minimum(const NDArray& a, const NDArray& b);
NDArray fmax(const NDArray& a, const NDArray& b);
NDArray fmin(const NDArray& a, const NDArray& b);

/// Either bound may be null. On a bound, x keeps the whole gradient.
NDArray clip(const NDArray& x, const NDArray& low, const NDArray& high);

}  // namespace nd
