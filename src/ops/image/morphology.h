#pragma once

#include "ops/nn/window.h"

namespace nd {

/// The size of the window, after checking x [batch, height, width, channels] and the filter
/// [height, width, channels].
Dims dilation_size(const NDArray& x, const NDArray& filter);

/// The greatest of each window plus the filter. The first of ties takes the whole gradient.
NDArray dilate_images(const NDArray& x, const NDArray& filter, const Window& options);

}  // namespace nd
