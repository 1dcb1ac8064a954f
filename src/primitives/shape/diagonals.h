#pragma once

#include "array/ndarray.h"

// Diagonals of the matrices in the last two axes. Diagonal 0 is the main one, and those above it
// are positive. Any offset is allowed.
namespace nd {

/// A view whose last axis runs along the diagonal.
NDArray diagonal(const NDArray& x, int64_t offset = 0);

/// Zeros of the shape, with the values, broadcast, on the diagonal.
NDArray embed_diagonal(const NDArray& values, const Shape& shape, int64_t offset = 0);

/// x with zeros outside the diagonals from `lowest` to `highest`.
NDArray band(const NDArray& x, int64_t lowest, int64_t highest);
inline NDArray tril(const NDArray& x, int64_t k = 0) { return band(x, -INT64_MAX, k); }
inline NDArray triu(const NDArray& x, int64_t k = 0) { return band(x, k, INT64_MAX); }

}  // namespace nd
