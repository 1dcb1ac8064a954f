#pragma once

#include "array/ndarray.h"
#include "kernels/reduce/scan.h"

namespace nd {

using kernels::ScanOptions;

/// Running totals, strictly in order. Bool and integers give 64 bits.
NDArray cumsum(const NDArray& x, int64_t axis, ScanOptions options = {});
NDArray cumprod(const NDArray& x, int64_t axis, ScanOptions options = {});

/// Each element less the one before it; for bool, whether they differ.
NDArray differences(const NDArray& x, size_t axis);

}  // namespace nd
