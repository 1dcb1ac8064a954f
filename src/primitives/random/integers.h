#pragma once

#include "array/ndarray.h"
#include "primitives/random/stream.h"

namespace nd {

/// From `low` to below `high`, or up to it with `endpoint`. Without `high`, from 0 to `low`.
NDArray integers(const Shape& shape, const NDArray& low, const NDArray& high, bool endpoint,
                 DType dtype, RandomStream& stream);

/// Integers of which every bit is random.
NDArray random_bits(const Shape& shape, DType dtype, RandomStream& stream);

}  // namespace nd
