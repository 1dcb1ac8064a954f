#pragma once

#include "primitives/image/resample.h"

// The rows of a resampling table, for every framework's way of resizing.
namespace nd {

enum class Filter : uint8_t {
  kTriangle,
  kCubic,
  kLanczos3,
  kLanczos5,
  kGaussian,
  kMitchell,
  kLanczos1,
  kBox,
};

struct Filtering {
  Filter filter;
  /// Whether places beyond the image count for nothing. Otherwise they repeat its edge.
  bool inside_only = true;
  /// Whether the filter widens when it shrinks an image, so that it misses no pixel.
  bool antialias = false;
  /// The slope at 1 of Keys's cubic.
  double cubic_slope = -0.5;

  /// The row for a point, where pixel i lies at i and successive points are `step` apart.
  void write(double point, double step, Taps& taps) const;
};

/// The row that averages from `start` to `end`, where pixel i reaches from i to i + 1.
void write_area(double start, double end, Taps& taps);

/// In the order of ONNX's nearest_mode.
enum class PixelRounding : uint8_t { kHalfDown, kHalfUp, kFloor, kCeil };
double nearest_pixel(double place, PixelRounding rounding);

/// Refuses all but a height and a width of at least 1.
void require_image_size(const Dims& size);

}  // namespace nd
