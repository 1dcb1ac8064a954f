#pragma once

#include <vector>

#include "array/ndarray.h"

// Reading and writing the elements of arrays that have data. No tape sees these, and shape
// inference does not hold them back: they are for kernels' callers, not for composite ops.
namespace nd {

/// A constant of the dtype, converted as astype converts.
NDArray scalar(double value, DType dtype);

/// A plain number, which adapts to the array beside it.
NDArray number(double value);
NDArray integer_number(int64_t value);
NDArray unsigned_number(uint64_t value);

NDArray int64_vector(const Dims& values);

/// All elements in C order.
std::vector<double> to_doubles(const NDArray& x);

/// Views of complex numbers as real and imaginary pairs [..., 2], and of such pairs as complex
/// numbers. Pairs must lie as complex numbers do.
NDArray pairs_of(const NDArray& z);
NDArray numbers_of(const NDArray& pairs);

/// Refuses to convert complex numbers to a real dtype, apart from bool.
void check_conversion(DType from, DType to);

/// Whether the two may have a byte in common.
bool may_overlap(const NDArray& a, const NDArray& b);

/// Broadcasts and converts the source into the target. They may overlap.
void write_elements(const NDArray& source, const NDArray& target);

/// A contiguous copy.
NDArray copy_elements(const NDArray& x, DType dtype);
inline NDArray copy_elements(const NDArray& x) { return copy_elements(x, x.dtype()); }

/// x itself if it is contiguous and of the dtype, otherwise a copy that is.
NDArray packed(const NDArray& x, DType dtype);
inline NDArray packed(const NDArray& x) { return packed(x, x.dtype()); }

}  // namespace nd
