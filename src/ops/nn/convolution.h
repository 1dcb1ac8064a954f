#pragma once

#include "ops/nn/window.h"

namespace nd {

enum class ConvolutionKind : uint8_t { kPlain, kDepthwise, kTransposed };

/// As the public ops, in the window's layout. x and the weights have two axes more than the window,
/// and the bias may be null. Only kTransposed reads `output_padding`; kDepthwise ignores `groups`.
NDArray convolution(ConvolutionKind kind, const NDArray& x, const NDArray& weights,
                    const NDArray& bias, const Window& window, int64_t groups,
                    const Dims& output_padding = {});

/// The shape of a plain convolution, after all its checks but that of dtypes.
Shape convolution_shape(const NDArray& x, const NDArray& weights, const Window& window,
                        int64_t groups);

}  // namespace nd
