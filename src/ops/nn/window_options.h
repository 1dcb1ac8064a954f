#pragma once

#include "ops/nn/window.h"
#include "ops/registry/arguments.h"

// The parts of a signature that WindowOptions reads.
#define ND_LAYOUT "layout: 'channelsLast'|'channelsFirst' = 'channelsLast'"
#define ND_WINDOW_OPTIONS \
  "padding: 'valid'|'same'|'sameLower'|indices = 'valid', dilation: ints = 1, " ND_LAYOUT

namespace nd {

/// The window's options as the public ops spell them.
class WindowOptions {
 public:
  WindowOptions(const Arguments& arguments, size_t rank) : arguments_(arguments), rank_(rank) {}

  ImageLayout layout() const { return *arguments_.named<ImageLayout>("layout"); }
  /// A parameter that is one number, or one for each spatial axis.
  Dims per_axis(std::string_view name, int64_t min) const;

  /// Refuses an array without rank + 2 axes, naming its axes in each layout.
  void check_axes(const NDArray& x, const char* role, const char* last, const char* first) const;
  void check_images(const NDArray& x) const;

  Window window(const Dims& size) const;
  /// With the size that the parameter `size` gives.
  Window window() const { return window(per_axis("size", 1)); }

 private:
  void read_pairs(const NDArray& given, Window& window) const;

  const Arguments& arguments_;
  size_t rank_;
};

}  // namespace nd
