#pragma once

#include "ops/nn/window.h"

// The parts of a signature that the enums below stand for.
#define ND_DATA_FORMAT "data_format: 'NHWC'|'NCHW'|'NDHWC'|'NCDHW' = 'NHWC'"
#define ND_PADDING "padding: 'VALID'|'SAME'|'EXPLICIT', explicit_paddings: ints = []"

namespace nd::tensorflow {

enum class DataFormat : uint8_t { kNHWC, kNCHW, kNDHWC, kNCDHW };
enum class Padding : uint8_t { kValid, kSame, kExplicit };

constexpr ImageLayout layout_of(DataFormat format) {
  const bool is_first = format == DataFormat::kNCHW || format == DataFormat::kNCDHW;
  return is_first ? ImageLayout::kChannelsFirst : ImageLayout::kChannelsLast;
}

/// The attributes that say how a window moves. Their lists have an entry, or for explicit padding a
/// pair, for every axis of the images, in the order of the data format.
struct WindowAttributes {
  Dims strides;
  Padding padding;
  Dims explicit_paddings;
  DataFormat format;
  Dims dilations;  // or empty

  /// A list's entries for the spatial axes. Those for the batch and channels must be `min`.
  Dims spatial(const char* role, const Dims& values, int64_t min = 1) const;

  /// The shape of images, with the channels moved last.
  Shape channels_last(const Shape& shape) const;
  /// Images as the primitives take them, and the way back.
  NDArray enter(const NDArray& x) const;
  NDArray leave(const NDArray& y, DType dtype) const;

  Window window(const Dims& size) const;
  /// A window of this size over images of that shape, which has its channels last.
  Sliding slide(const Shape& images, const Dims& size) const;
};

/// x in a dtype that the window kernels have. Integers are exact in float64.
NDArray in_kernel_dtype(const NDArray& x);

}  // namespace nd::tensorflow
