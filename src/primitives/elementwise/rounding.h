#pragma once

#include "array/ndarray.h"

namespace nd {

/// Integers keep their dtype, except in rint. Halves round to even.
NDArray floor(const NDArray& x);
NDArray ceil(const NDArray& x);
NDArray trunc(const NDArray& x);
NDArray rint(const NDArray& x);
NDArray round(const NDArray& x, int64_t decimals = 0);

/// The quotient rounded down, and its remainder. An integer divided by zero gives 0 for both.
NDArray floor_divide(const NDArray& a, const NDArray& b);
NDArray remainder(const NDArray& a, const NDArray& b);

/// The same, with the quotient rounded towards zero.
NDArray truncate_divide(const NDArray& a, const NDArray& b);
NDArray fmod(const NDArray& a, const NDArray& b);

}  // namespace nd
