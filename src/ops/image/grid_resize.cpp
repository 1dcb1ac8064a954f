#include "ops/image/grid_resize.h"

#include <cmath>

#include "core/error.h"
#include "ops/checks.h"

namespace nd {
namespace {

/// TensorFlow looks its cubic's weights up in a table with this many steps to a pixel.
constexpr float kCubicSteps = 1024;

}  // namespace

GridResize GridResize::of(Method method, bool aligned, bool centred) {
  if (aligned && centred) {
    fail(ErrorCode::kArgument, "align_corners and half_pixel_centers cannot both be set");
  }
  const float half = centred ? 0.5F : 0;
  return {.method = method,
          .aligned = aligned,
          .output_offset = half,
          .input_offset = method == Method::kNearest ? 0 : half,
          .rounding = aligned ? PixelRounding::kHalfUp : PixelRounding::kFloor,
          .inside_only = centred,
          .cubic_slope = centred ? -0.5 : -0.75};
}

NDArray GridResize::operator()(const NDArray& images, const Dims& size) const {
  return resample_images(images, size, [&](size_t axis, double position, Taps& taps) {
    const int64_t ends = aligned && size[axis - 1] > 1 ? 1 : 0;
    const float step =
        static_cast<float>(taps.inputs() - ends) / static_cast<float>(size[axis - 1] - ends);
    const float place = (static_cast<float>(position) + output_offset) * step - input_offset;
    if (method == Method::kNearest) return taps.add(nearest_pixel(place, rounding), 1);
    if (method == Method::kArea) {
      return write_area(place, static_cast<float>(position + 1) * step, taps);
    }
    if (method == Method::kBilinear) {
      return Filtering{Filter::kTriangle, false}.write(place, step, taps);
    }
    Filtering{Filter::kCubic, inside_only, false, cubic_slope}.write(
        std::rint(place * kCubicSteps) / kCubicSteps, step, taps);
  });
}

NDArray resample_images(const NDArray& images, const Dims& size, TapWriter write) {
  require_rank_of("images", images, 4);
  require_image_size(size);
  return resample(images, {1, 2}, size, write);
}

}  // namespace nd
