#pragma once

#include "array/ndarray.h"
#include "kernels/sort/keys.h"

namespace nd {

using kernels::Order;

/// Stable, as are the others. The results may be views of a new buffer.
NDArray sort(const NDArray& x, int64_t axis, Order order = {});

/// The int32 indices that sort x along the axis.
NDArray argsort(const NDArray& x, int64_t axis, Order order = {});

/// The first k of those, where k is kUnknown or at most the size of the axis.
NDArray argsort_first(const NDArray& x, int64_t k, int64_t axis, Order order);

/// For each value, the int32 place in an ascending vector before its equals, or after them.
NDArray search_sorted(const NDArray& sorted, const NDArray& values, bool after_ties);

}  // namespace nd
