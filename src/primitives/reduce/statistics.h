#pragma once

#include "primitives/reduce/axes.h"

// Integers give float64. The 16-bit floats are rounded once, at the end.
namespace nd {

/// The dtype of a statistic of this dtype.
constexpr DType statistic_dtype(DType dtype) { return is_inexact(dtype) ? dtype : DType::kFloat64; }

NDArray mean(const NDArray& x, const Axes& axes = {}, bool keepdims = false);

/// From the squared distances to the mean, with `ddof` taken off their count.
NDArray variance(const NDArray& x, const Axes& axes = {}, double ddof = 0, bool keepdims = false);
NDArray standard_deviation(const NDArray& x, const Axes& axes = {}, double ddof = 0,
                           bool keepdims = false);

NDArray logsumexp(const NDArray& x, const Axes& axes = {}, bool keepdims = false);

}  // namespace nd
