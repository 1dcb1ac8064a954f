#pragma once

#include "ops/nn/window.h"

// Moves blocks of the spatial axes into the batch or the channels, and back.
namespace nd {

/// The two widths of each of `count` axes, from [count, 2], in one list.
Dims widths_of(const NDArray& pairs, size_t count, const char* role);

/// The spatial axes follow the batch, and there is one for each size of the block.
NDArray space_to_batch(const NDArray& x, const Dims& block, const NDArray& paddings);
NDArray batch_to_space(const NDArray& x, const Dims& block, const NDArray& crops);

/// The same for square blocks of [batch, height, width, channels].
NDArray image_to_batch(const NDArray& x, const NDArray& paddings, int64_t block);
NDArray batch_to_image(const NDArray& x, const NDArray& crops, int64_t block);

/// Among the channels, the place in the block varies slowest in both layouts.
NDArray move_depth(const NDArray& x, int64_t block, ImageLayout layout, bool to_depth);

}  // namespace nd
