#pragma once

#include <optional>

#include "array/ndarray.h"
#include "primitives/random/stream.h"

namespace nd {

/// x·weights + bias, as one product whatever x's leading axes. The bias may be null.
NDArray linear(const NDArray& x, const NDArray& weights, const NDArray& bias);

/// Without `training`, it follows the running graph, and drops in an eager call.
NDArray dropout(const NDArray& x, double rate, std::optional<bool> training, RandomStream& stream);

}  // namespace nd
