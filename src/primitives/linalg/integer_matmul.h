#pragma once

#include "array/ndarray.h"

namespace nd {

/// Refuses levels that are not int8 or uint8, and a zero point, if any, of another dtype than
/// theirs.
void require_bytes(const NDArray& levels, const NDArray& zero);

/// Refuses values, if any, that would enlarge the matrices, or that vary along the summed axis.
void require_constant_along(int64_t axis, const char* role, const NDArray& values,
                            const NDArray& x);

/// matmul(a - a_zero, b - b_zero) for 8-bit integers, exact in int32. A zero point may be null.
/// That of a is the same along a row, and that of b along a column.
NDArray integer_matmul(const NDArray& a, const NDArray& a_zero, const NDArray& b,
                       const NDArray& b_zero);

/// Fills `out` with int32: rows as kernels::multiply_bytes() takes them, times one matrix.
void multiply_by_bytes(const int16_t* rows, const NDArray& b, const uint8_t* zeros,
                       const NDArray& out);

}  // namespace nd
