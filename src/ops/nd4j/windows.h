#pragma once

#include "ops/nd4j/op_call.h"
#include "ops/nn/window.h"

namespace nd::nd4j {

/// The iArgs that begin every op with a window: a size, a stride, a padding and a dilation for each
/// spatial axis, and then the padding mode.
struct WindowArguments {
  enum class Mode : uint8_t { kValid, kSame, kCausal };

  /// Unless the op has causal padding, it takes kCausal for kSame.
  WindowArguments(OpCall& call, size_t rank, bool has_causal = false);

  /// Where the op's own iArgs begin.
  size_t end() const { return 4 * window.rank() + 1; }
  /// Reads the layout from an iArg, and gives the first input with its channels last.
  NDArray images(OpCall& call, size_t layout_argument);

  /// Settles the window's padding for x, whose channels are last. A stride beyond the
  /// window's size makes ND4J's padding negative, so the result lacks what that skips.
  NDArray fit(const NDArray& x);

  /// Its layout stays channels last.
  Window window;
  Mode mode;
  ImageLayout layout = ImageLayout::kChannelsLast;
};

/// Refuses all but a batch, that many spatial axes and channels.
void require_images(const NDArray& x, size_t rank);

}  // namespace nd::nd4j
