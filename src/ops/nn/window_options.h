#pragma once

#include "ops/registry/arguments.h"
#include "primitives/conv/sliding.h"

// The parts of a signature that WindowOptions reads.
#define ND_LAYOUT "layout: 'channelsLast'|'channelsFirst' = 'channelsLast'"
#define ND_WINDOW_OPTIONS \
  "padding: 'valid'|'same'|'sameLower'|indices = 'valid', dilation: ints = 1, " ND_LAYOUT

namespace nd {

enum class Layout : uint8_t { kChannelsLast, kChannelsFirst };

/// The arguments that convolution and pooling share, found by name.
class WindowOptions {
 public:
  WindowOptions(const Arguments& arguments, size_t rank);

  size_t rank() const { return rank_; }
  bool channels_first() const { return channels_first_; }

  /// The position of a parameter, if the op has it and it has a value.
  std::optional<size_t> find(std::string_view name) const;
  bool flag(std::string_view name) const;
  /// A parameter that is one number, or one for each spatial axis.
  Dims per_axis(std::string_view name, int64_t least) const;

  /// Refuses an array without rank + 2 axes, naming its axes in each layout.
  void check_axes(const NDArray& x, const char* role, const char* last, const char* first) const;
  /// A view of an image with its channels last, and the way back.
  NDArray to_channels_last(const NDArray& x) const;
  NDArray from_channels_last(const NDArray& y) const;

  /// A window of this size over an image with its channels last.
  Sliding slide_over(const NDArray& x, const Dims& size) const;
  /// The window whose output has the sizes of that image.
  Sliding slide_onto(const NDArray& y, const Dims& size) const;

 private:
  enum class Padding : uint8_t { kValid, kSame, kSameLower, kExplicit };

  /// Fills all but the input and output sizes, and padding that depends on them.
  Sliding read(const Dims& size) const;
  void read_pairs(const NDArray& given, Sliding& sliding) const;
  void share_padding(int64_t total, size_t axis, Sliding& sliding) const;
  bool keeps_size() const { return padding_ == Padding::kSame || padding_ == Padding::kSameLower; }

  const Arguments& arguments_;
  size_t rank_;
  bool channels_first_;
  Padding padding_ = Padding::kExplicit;
};

/// The float dtype that the arrays promote to. Any other is an error.
DType image_dtype(ArraySpan arrays);

}  // namespace nd
