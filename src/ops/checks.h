#pragma once

#include "array/ndarray.h"

// The checks of arguments that all families share. `role` names the argument in the message. A null
// array passes a check of its shape, and a size that inference does not know agrees with any.
namespace nd {

void require_shape_of(const char* role, const NDArray& x, const Shape& shape);
void require_broadcast_of(const char* role, const NDArray& x, const Shape& shape);
/// `layout` names the axes, as in "[in, out]".
void require_axes_of(const char* role, const NDArray& x, size_t ndim, const char* layout);
void require_rank_of(const char* role, const NDArray& x, size_t ndim);
void require_min_rank_of(const char* role, const NDArray& x, size_t ndim);

/// Refuses a size that is known and negative.
void require_count(const char* role, int64_t count);
void require_fraction(const char* role, double value);

/// Refuses an array that holds a zero, now or in each run of a trace. `expected` is a literal.
void require_all(const NDArray& holds, const char* expected);
/// For each element of a vector after the first, whether it is where sort would put it.
NDArray ascends(const NDArray& vector);

/// x as integers, after refusing any that is negative or not below `limit`.
NDArray as_indices_below(int64_t limit, const NDArray& x, const char* role);

}  // namespace nd
