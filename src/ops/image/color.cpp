// Colour spaces and adjustments. Each is homogeneous, so it can work on the scale of its input.
#include "ops/image/color.h"

#include <cstring>

#include "array/elements.h"
#include "core/error.h"
#include "ops/checks.h"
#include "ops/families.h"
#include "ops/image/pixel_values.h"
#include "ops/nn/operands.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/elementwise/rounding.h"
#include "primitives/elementwise/selection.h"
#include "primitives/linalg/matmul.h"
#include "primitives/reduce/statistics.h"
#include "primitives/shape/join.h"
#include "primitives/shape/views.h"

namespace nd {
namespace {

/// The images in their working dtype.
NDArray three_channels(const NDArray& images) {
  if (images.ndim() == 0 || !sizes_agree(images.dim(-1), 3)) {
    fail(ErrorCode::kShape, "expected 3 channels on the last axis, got shape ", images.shape());
  }
  Shape shape = images.shape();
  shape.back() = 3;
  return Precision({images}).widen(reshape(images, shape));
}

/// Each is contiguous, so that the arithmetic on it is vectorised.
Arrays planes_of(const NDArray& images) {
  return unstack(copy(move_axis(three_channels(images), -1, 0)), 0);
}

NDArray within_unit(const NDArray& x) { return clip(x, number(0), number(1)); }

/// 0 unless the divisor is positive, in the gradient too.
NDArray ratio(const NDArray& dividend, const NDArray& divisor) {
  const NDArray is_positive = greater(divisor, number(0));
  return only_where(is_positive, dividend / where(is_positive, divisor, number(1)));
}

struct Color {
  /// In sixths of a turn.
  NDArray hue;
  /// The largest channel, and its lead over the smallest.
  NDArray value;
  NDArray chroma;
};

Color color_of(const NDArray& images) {
  const Arrays planes = planes_of(images);
  const NDArray& red = planes[0];
  const NDArray& green = planes[1];
  const NDArray& blue = planes[2];
  const NDArray value = maximum(maximum(red, green), blue);
  const NDArray chroma = value - minimum(minimum(red, green), blue);
  const NDArray turned =
      where(equal(red, value), green - blue,
            where(equal(green, value), blue - red + chroma * 2, red - green + chroma * 4));
  const NDArray hue = ratio(turned, chroma);
  return {where(less(hue, number(0)), hue + 6, hue), value, chroma};
}

NDArray rgb_of(const Color& color) {
  Arrays planes;
  for (const double centre : {3, 2, 4}) {
    const NDArray distance = abs(color.hue - centre);
    const NDArray lack = within_unit(planes.empty() ? 2 - distance : distance - 1);
    planes.push_back(color.value - color.chroma * lack);
  }
  return stack(planes, -1);
}

NDArray rgb_to_hsv(const NDArray& images, Integers integers) {
  const Color color = color_of(on_unit_scale(images, integers));
  return Precision({images}).finish(
      stack({color.hue / 6, ratio(color.chroma, color.value), color.value}, -1));
}

NDArray hsv_to_rgb(const NDArray& images, Integers integers) {
  const Arrays planes = planes_of(on_unit_scale(images, integers));
  return Precision({images}).finish(rgb_of({planes[0] * 6, planes[2], planes[1] * planes[2]}));
}

/// An amount for all pixels or for each, in the dtype of the plane that it changes.
NDArray amount_for(const NDArray& plane, const NDArray& amount, const char* role) {
  require_broadcast_of(role, amount, plane.shape());
  return astype(amount, plane.dtype());
}

NDArray adjust_hue(const NDArray& images, const NDArray& delta, Integers integers) {
  Color color = color_of(images);
  const NDArray turns = color.hue / 6 + amount_for(color.hue, delta, "delta");
  color.hue = (turns - floor(turns)) * 6;
  return like_images(rgb_of(color), images, integers);
}

NDArray adjust_saturation(const NDArray& images, const NDArray& factor, Integers integers) {
  Color color = color_of(images);
  const NDArray saturation = ratio(color.chroma, color.value);
  color.chroma = color.value * within_unit(saturation * amount_for(saturation, factor, "factor"));
  return like_images(rgb_of(color), images, integers);
}

NDArray adjust_contrast(const NDArray& images, const NDArray& factor, Integers integers) {
  if (images.ndim() < 3) require_axes_of("images", images, 3, "[..., height, width, channels]");
  const NDArray x = Precision({images}).widen(images);
  // Whole rows keep the inner loops longer than a pixel.
  const NDArray row = mean(x, Dims{-3}, true);
  const NDArray centre = copy(broadcast_to(mean(row, Dims{-2}, true), row.shape()));
  return like_images((x - centre) * amount_for(x, factor, "factor") + centre, images, integers);
}

// ITU-R BT.601's luma, with U = 0.492 (B - Y) and V = 0.877 (R - Y).
constexpr double kRed = 0.299;
constexpr double kGreen = 0.587;
constexpr double kBlue = 0.114;
constexpr double kU = 0.492111;
constexpr double kV = 0.877283;
constexpr double kToYuv[][3] = {{kRed, kGreen, kBlue},
                                {-kRed * kU, -kGreen* kU, (1 - kBlue) * kU},
                                {(1 - kRed) * kV, -kGreen* kV, -kBlue* kV}};
constexpr double kFromYuv[][3] = {
    {1, 0, 1 / kV}, {1, -kBlue / kGreen / kU, -kRed / kGreen / kV}, {1, 1 / kU, 0}};

NDArray rgb_to_grayscale(const NDArray& images, Integers integers) {
  return like_images(mix_channels(images, {kToYuv, 1}), images, integers);
}

NDArray rgb_to_yuv(const NDArray& images, Integers integers) {
  return Precision({images}).finish(mix_channels(on_unit_scale(images, integers), kToYuv));
}

NDArray yuv_to_rgb(const NDArray& images, Integers integers) {
  return Precision({images}).finish(mix_channels(on_unit_scale(images, integers), kFromYuv));
}

constexpr Op kOps[] = {
    {"image.rgbToHsv(images: array, *, " ND_INTEGERS ") -> y: quotient(images)",
     "Hue, saturation and value, each from 0 to 1, of [..., 3].", bind<rgb_to_hsv>},
    {"image.hsvToRgb(images: array, *, " ND_INTEGERS ") -> y: quotient(images)",
     "The inverse of rgbToHsv.", bind<hsv_to_rgb>},
    {"image.rgbToYuv(images: array, *, " ND_INTEGERS ") -> y: quotient(images)",
     "The luma and chroma of BT.601, of [..., 3].", bind<rgb_to_yuv>},
    {"image.yuvToRgb(images: array, *, " ND_INTEGERS ") -> y: quotient(images)",
     "The inverse of rgbToYuv.", bind<yuv_to_rgb>},
    {"image.rgbToGrayscale(images: array, *, " ND_INTEGERS ") -> y: " ND_LIKE_IMAGES,
     "The luma [..., 1] of [..., 3].", bind<rgb_to_grayscale>},
    {"image.adjustHue(images: array, fixed delta: array, *, " ND_INTEGERS ") -> y: " ND_LIKE_IMAGES,
     "RGB with its hue rotated by delta turns.", bind<adjust_hue>},
    {"image.adjustSaturation(images: array, factor: array, *, " ND_INTEGERS ") "
     "-> y: " ND_LIKE_IMAGES,
     "RGB with its saturation multiplied, up to 1.", bind<adjust_saturation>},
    {"image.adjustContrast(images: array, factor: array, *, " ND_INTEGERS ") -> y: " ND_LIKE_IMAGES,
     "Multiplies each distance from the channel's mean over its image [..., H, W, C].",
     bind<adjust_contrast>},
};

}  // namespace

NDArray mix_channels(const NDArray& images, std::span<const double[3]> rows) {
  const NDArray x = three_channels(images);
  const NDArray matrix = NDArray::empty(DType::kFloat64, {std::ssize(rows), 3});
  std::memcpy(matrix.data(), rows.data(), rows.size_bytes());
  return matmul(x, swap_axes(packed(matrix, x.dtype()), 0, 1));
}

std::span<const Op> color_ops() { return kOps; }

}  // namespace nd
