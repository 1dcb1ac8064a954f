#pragma once

#include "primitives/conv/sliding.h"

namespace nd {

enum class ImageLayout : uint8_t { kChannelsLast, kChannelsFirst };

/// The options of a convolution or a pooling, whichever framework spelt them. Each list has an
/// entry for each spatial axis.
struct Window {
  /// kSame puts an odd element of padding after the image, and kSameLower before it.
  enum class Padding : uint8_t { kValid, kSame, kSameLower, kExplicit };
  /// What becomes of a last window that overhangs the padded image.
  enum class Rounding : uint8_t {
    kDown,
    kUp,
    /// As in TensorFlow, a first window that overhangs by less than two strides is no error.
    kDownToEmpty,
  };

  /// The window over an image of these spatial sizes. It checks the options.
  Sliding over(const Dims& input) const;
  /// The window whose output has these sizes. `extra` enlarges its input.
  Sliding onto(const Dims& output, const Dims& extra) const;

  Dims size;
  Dims stride;
  Dims dilation;
  Padding padding = Padding::kValid;
  /// Only kExplicit reads these.
  Dims before;
  Dims after;
  Rounding rounding = Rounding::kDown;
  ImageLayout layout = ImageLayout::kChannelsLast;

  size_t rank() const { return size.size(); }
  bool channels_first() const { return layout == ImageLayout::kChannelsFirst; }
};

/// Refuses a known number that is below `min`, or so large that a position could leave 64 bits.
void require_window_range(std::string_view role, const Dims& values, int64_t min);

/// Gives an axis `total` elements of padding, or none if that is negative.
void share_padding(int64_t total, Window::Padding padding, size_t axis, Sliding& sliding);

/// The sizes between the batch and the channels, which are last.
inline Dims spatial_sizes_of(const Shape& images) {
  return images.first(images.size() - 1).from(1);
}

/// A view of images with their channels last, as the primitives take them, and the way back.
NDArray to_channels_last(const NDArray& x, ImageLayout layout);
NDArray from_channels_last(const NDArray& y, ImageLayout layout);

/// The float dtype that the arrays promote to. Any other is an error.
DType image_dtype(ArraySpan arrays);

}  // namespace nd
