#pragma once

#include "ops/nn/window.h"
#include "ops/registry/arguments.h"

// The parts of a signature that window_of() reads.
#define ND_ONNX_STEPS "kernel_shape: ints?, strides: ints?, pads: ints?"
#define ND_ONNX_WINDOW \
  ND_ONNX_STEPS        \
  ", dilations: ints?, auto_pad: 'VALID'|'SAME_UPPER'|'SAME_LOWER'|'NOTSET' = 'NOTSET'"

namespace nd::onnx {

inline constexpr const char* kWindowLimit = "One to three spatial axes.";

/// An attribute of `count` numbers, which are all `absent` if the node lacks it.
Dims list_attribute(const Arguments& arguments, std::string_view name, size_t count,
                    int64_t absent);

/// A window of this size, which moves as those attributes say that the op has.
Window window_of(const Arguments& arguments, const Dims& size);

/// The same for x [batch, channels, ...spatial], with the size of the attribute `kernel_shape`, or
/// of a convolution's weights.
Window window_for(const Arguments& arguments, const NDArray& x, const NDArray& weights = {});

/// The window whose output has x's sizes, with the attribute `output_padding`.
Sliding slide_onto(const Arguments& arguments, const Window& window, const NDArray& x);

}  // namespace nd::onnx
