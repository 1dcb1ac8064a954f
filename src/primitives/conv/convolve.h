#pragma once

#include "primitives/conv/sliding.h"

// Weights are [...kernel, input channels / groups, output channels].
namespace nd {

/// Cross-correlation. The bias, [output channels], may be null.
NDArray convolve(const NDArray& x, const NDArray& weights, const NDArray& bias,
                 const Sliding& sliding, int64_t groups);

/// Its transpose in x, which takes an image of the output's sizes to one of the input's.
NDArray convolve_transposed(const NDArray& y, const NDArray& weights, const Sliding& sliding,
                            int64_t groups);

/// Its transpose in the weights: their gradient, given that for y.
NDArray correlate(const NDArray& x, const NDArray& y, const Sliding& sliding, int64_t groups);

}  // namespace nd
