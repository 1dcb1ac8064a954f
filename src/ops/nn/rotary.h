#pragma once

#include "array/ndarray.h"

namespace nd {

/// Turns pairs of the first 2 × n features of x [..., depth] by the angles whose cosines and sines
/// broadcast to [..., n]. Feature i pairs with i + n, or if `interleaved`, 2i with 2i + 1.
NDArray rotate_pairs(const NDArray& x, const NDArray& cos, const NDArray& sin, bool interleaved);

/// The rows of a table of cosines or sines at the positions; without those, the table itself.
NDArray at_positions(const NDArray& table, const NDArray& positions);

}  // namespace nd
