#pragma once

#include "primitives/reduce/axes.h"

namespace nd {

/// Pairwise. Bool and integers give 64 bits.
NDArray sum(const NDArray& x, const Axes& axes = {}, bool keepdims = false);

/// The dtype of the sums that users get. Those of bool are counts, and so int32.
inline DType total_for(DType dtype) {
  return dtype == DType::kBool ? DType::kInt32 : accumulator_for(dtype);
}

/// The sum in a dtype that x promotes to, without a converted copy of x.
NDArray sum_in(DType dtype, const NDArray& x, const Axes& axes, bool keepdims);

/// In C order. Bool and integers give 64 bits.
NDArray prod(const NDArray& x, const Axes& axes = {}, bool keepdims = false);

/// NaN wins, and an empty axis is an error. Tied elements share the gradient equally.
NDArray min(const NDArray& x, const Axes& axes = {}, bool keepdims = false);
NDArray max(const NDArray& x, const Axes& axes = {}, bool keepdims = false);

NDArray any(const NDArray& x, const Axes& axes = {}, bool keepdims = false);
NDArray all(const NDArray& x, const Axes& axes = {}, bool keepdims = false);

/// The int32 index of the first NaN, or else of the first of ties. Without an axis, in C order.
NDArray argmin(const NDArray& x, std::optional<int64_t> axis = {}, bool keepdims = false);
NDArray argmax(const NDArray& x, std::optional<int64_t> axis = {}, bool keepdims = false);

}  // namespace nd
