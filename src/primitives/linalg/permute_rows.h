#pragma once

#include "array/ndarray.h"

namespace nd {

/// p as int32, after checking that each vector of it is a permutation of the matrices' n rows.
NDArray as_row_order(const NDArray& p, const NDArray& matrices);

/// Float32 or float64 matrices with row i taken from row order[i], or with `inverse`, sent to it.
/// The orders come from lu() or as_row_order(), and their batch broadcasts with x's.
NDArray permute_rows(const NDArray& x, const NDArray& order, bool inverse);

/// The same into a contiguous, non-empty array, with no tape.
void write_permuted_rows(const NDArray& x, const NDArray& order, bool inverse, const NDArray& out);

}  // namespace nd
