#pragma once

#include "primitives/conv/sliding.h"

namespace nd {

/// NaN wins, and the first maximum of a window takes its whole gradient.
NDArray max_pool(const NDArray& x, const Sliding& sliding);

/// The int32 position in x, in C order, of each element that max_pool() takes.
NDArray max_positions(const NDArray& x, const Sliding& sliding);

/// What overhangs the padding never counts towards the divisor.
NDArray average_pool(const NDArray& x, const Sliding& sliding, bool counts_padding);

}  // namespace nd
