#pragma once

#include <optional>

#include "array/ndarray.h"

namespace nd {

/// The axes to reduce; all of them if absent.
using Axes = std::optional<Dims>;

NDArray sum(const NDArray& x, const Axes& axes = {}, bool keepdims = false);

}  // namespace nd
