#pragma once

#include "kernels/conv/convolve.h"

// Winograd's minimal filtering, F(m×m, 3×3), in float32. A tile of m×m outputs takes (m + 2)²
// products for each pair of channels, in place of 9m².
namespace nd::kernels {

/// The m that pays best, which is 2 or 4; or 0 if the convolution is of another kind or too small.
size_t winograd_tile(const Convolution& convolution);

/// In elements.
size_t winograd_weights_size(const Convolution& convolution, size_t tile);

void transform_weights(const Convolution& convolution, size_t tile, const float* weights,
                       float* transformed);

/// As convolve(). False if y must be computed directly instead: an infinity or NaN would have
/// spread over its tile, or the products cancelled so far that their rounding errors would show.
bool convolve_by_winograd(const Convolution& convolution, size_t tile, const float* x,
                          const float* transformed, const TileEpilogue<float>& finish, float* y);

}  // namespace nd::kernels
