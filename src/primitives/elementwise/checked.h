#pragma once

#include "array/ndarray.h"

// Arithmetic that fails where an integer result does not fit its dtype. All other primitives wrap.
namespace nd {

NDArray checked_add(const NDArray& a, const NDArray& b);
NDArray checked_subtract(const NDArray& a, const NDArray& b);
NDArray checked_multiply(const NDArray& a, const NDArray& b);
NDArray checked_negative(const NDArray& x);
NDArray checked_square(const NDArray& x);

[[noreturn]] void fail_overflow(DType dtype);

}  // namespace nd
