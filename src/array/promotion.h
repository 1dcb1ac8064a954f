#pragma once

#include "array/ndarray.h"

namespace nd {

/// NumPy 2's result dtype. Arrays promote together; a plain number takes the dtype of a float array
/// beside it, and a whole one that of an integer array too. Null arrays are passed over.
DType result_dtype(ArraySpan arrays);

/// Whether x is a JavaScript number, which says nothing of the dtype that its writer had in mind.
inline bool is_float_number(const NDArray& x) { return x.is_weak() && is_float(x.dtype()); }

/// A plain number as a constant of the dtype; any other array as it is. A number that an integer or
/// bool dtype cannot hold is an error.
NDArray adapt(const NDArray& x, DType dtype);

/// Whether a plain number is exactly a value of an integer or bool dtype.
bool fits(const NDArray& plain_number, DType dtype);

/// Refuses to store an array in a dtype of a lower kind (float, integer, bool), or to store
/// integers in a dtype that cannot hold them all. Returns x, adapted if it is a plain number.
NDArray storable_as(const NDArray& x, DType dtype);

}  // namespace nd
