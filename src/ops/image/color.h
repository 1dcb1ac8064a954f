#pragma once

#include "array/ndarray.h"

namespace nd {

/// Weighted sums of the channels of [..., 3], one for each row, in the images' working dtype.
NDArray mix_channels(const NDArray& images, std::span<const double[3]> rows);

}  // namespace nd
