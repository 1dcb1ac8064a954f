#pragma once

#include "ops/image/filters.h"

namespace nd {

/// Resizing as TensorFlow 1 defined it and ND4J took it over, with places worked out in float32.
struct GridResize {
  enum class Method : uint8_t { kNearest, kBilinear, kBicubic, kArea };

  /// The settings that align_corners and half_pixel_centers stand for.
  static GridResize of(Method method, bool aligned, bool centred);

  /// The images hold float32 or float64, unless the method is kNearest.
  NDArray operator()(const NDArray& images, const Dims& size) const;

  Method method;
  /// Whether the first and last pixels of the two grids coincide.
  bool aligned = false;
  /// Output pixel i reads the place (i + output_offset) × step − input_offset.
  float output_offset = 0;
  float input_offset = 0;
  /// Only kNearest reads this.
  PixelRounding rounding = PixelRounding::kFloor;
  /// Only kBicubic reads these, which are as in Filtering.
  bool inside_only = false;
  double cubic_slope = -0.75;
};

/// Resamples the height and width of [batch, height, width, channels].
NDArray resample_images(const NDArray& images, const Dims& size, TapWriter write);

}  // namespace nd
