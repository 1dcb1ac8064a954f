#pragma once

#include "array/ndarray.h"
#include "primitives/random/stream.h"

namespace nd {

/// x with its slices along axis 0 in a random order. A scalar stays as it is.
NDArray shuffle(const NDArray& x, RandomStream& stream);

}  // namespace nd
