#pragma once

#include "kernels/conv/convolve.h"

namespace nd::kernels {

/// The commonest depthwise convolution, read where it lies, with the bits that convolve() gives
/// otherwise. Does nothing and gives false for any other window, or channels that fill no whole
/// vectors.
bool convolve_depthwise_3x3(const Window& window, size_t channels, const float* x,
                            const float* weights, const TileEpilogue<float>& finish, float* y);

}  // namespace nd::kernels
