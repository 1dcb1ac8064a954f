#pragma once

#include "array/ndarray.h"

namespace nd {

/// The vector of start + i × step for each i below `count`, from two scalars. An integer dtype
/// computes in wrapping 64-bit integers, and a float one in float64.
NDArray sequence(const NDArray& start, const NDArray& step, int64_t count, DType dtype);

/// 0, 1, ..., count - 1.
NDArray iota(int64_t count, DType dtype);

}  // namespace nd
