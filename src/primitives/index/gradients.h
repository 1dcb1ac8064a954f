#pragma once

#include "array/tape.h"
#include "primitives/index/gather.h"

namespace nd {

/// For a step whose inputs are the target, the selection's positions and the updates.
NDArray scatter_gradient(const Backward& b, const Selection& at, Combine combine);

}  // namespace nd
