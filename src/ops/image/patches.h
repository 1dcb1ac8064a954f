#pragma once

#include "primitives/conv/sliding.h"
#include "primitives/index/positions.h"

namespace nd {

/// Where each tap of each window lies along one axis of the padded image, as int64 that broadcast
/// to [...output, ...size].
NDArray tap_coordinates(const Sliding& sliding, size_t axis);

/// The sizes of the spatial axes with their padding.
Dims padded_sizes(const Sliding& sliding);

/// Picks [...output, ...size] from the spatial axes of a padded image, which begin at `first`.
Selection select_patches(const Sliding& sliding, size_t first);

/// Windows along an axis, none past its end: that axis becomes [frames, length]. They overlap in
/// this view, so no op may return it.
NDArray frames_of(const NDArray& x, size_t axis, int64_t length, int64_t step);

}  // namespace nd
