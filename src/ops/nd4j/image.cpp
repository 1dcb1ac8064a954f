// Colours, resizing, cropping and boxes.
#include <cmath>

#include "array/apply.h"
#include "array/elements.h"
#include "ops/checks.h"
#include "ops/image/color.h"
#include "ops/image/grid_resize.h"
#include "ops/nd4j/choice.h"
#include "ops/nd4j/row.h"
#include "ops/registry/call.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/index/gather.h"
#include "primitives/index/sequence.h"
#include "primitives/random/integers.h"
#include "primitives/reduce/statistics.h"
#include "primitives/shape/views.h"

namespace nd::nd4j {
namespace {

/// iArgs[0] is the axis of the three channels.
NDArray channels_last(OpCall& call) { return move_axis(call[0], call.i(0, -1), -1); }

NDArray channels_back(OpCall& call, const NDArray& y) {
  return move_axis(astype(y, call.dtype_of(0)), -1, call.i(0, -1));
}

[[gnu::noinline]] NDArray convert_colors(OpCall& call, const char* op) {
  return channels_back(call, nd::call(op, {channels_last(call)}));
}

// The matrices have the digits that ND4J uses.
constexpr double kToYuv[][3] = {{0.299, 0.587, 0.114},
                                {-0.14714119, -0.2888691, 0.43601035},
                                {0.61497538, -0.51496512, -0.10001026}};
constexpr double kFromYuv[][3] = {
    {1, 0, 1.13988303}, {1, -0.394642334, -0.58062185}, {1, 2.03206185, 0}};
constexpr double kToYiq[][3] = {{0.299, 0.587, 0.114},
                                {0.59590059, -0.27455667, -0.32134392},
                                {0.2115, -0.52273617, 0.31119955}};
constexpr double kFromYiq[][3] = {
    {1, 0.95598634, 0.6208248}, {1, -0.27201283, -0.64720424}, {1, -1.10674021, 1.70423049}};

NDArray mix_colors(OpCall& call, std::span<const double[3]> rows) {
  return channels_back(call, mix_channels(channels_last(call), rows));
}

/// A second input, or else tArgs[0].
NDArray amount(OpCall& call) { return call.has(1) ? reshape(call[1], {}) : number(call.t(0)); }

[[gnu::noinline]] NDArray adjust_colors(OpCall& call, const char* op) {
  return channels_back(call, nd::call(op, {channels_last(call), amount(call)}));
}

using Method = GridResize::Method;

/// A batch may also be one image.
NDArray resize_each(const NDArray& images, FunctionRef<NDArray(const NDArray&)> resize) {
  return images.ndim() == 3 ? squeeze(resize(expand_dims(images, {0})), {0}) : resize(images);
}

/// The size is a second input or the iArgs. The bArgs align the corners, and centre the pixels.
NDArray resize_on_grid(OpCall& call, Method method) {
  const DType given = call.dtype_of(0);
  const DType dtype = method == Method::kBilinear && is_float(given) ? given : DType::kFloat32;
  call.gives({dtype});
  const GridResize resize = GridResize::of(method, call.b(0), call.b(1));
  const Dims size = call.has(1) ? call.integers_in(1) : call.ints(0, 2);
  return resize_each(astype(call[0], widen_half(dtype)),
                     [&](const NDArray& x) { return astype(resize(x, size), dtype); });
}

/// The iArgs are the method, the coordinate mode and the rounding of the nearest method. The bArgs
/// preserve the aspect ratio, antialias, and exclude what is outside. A tArg is the cubic's slope.
NDArray resize_by_method(OpCall& call) {
  enum Choice : uint8_t { kNearest = 1, kBicubic, kArea };
  // The nearest and area methods have no filter.
  constexpr Filter kFilters[] = {Filter::kTriangle, Filter::kBox,      Filter::kCubic,
                                 Filter::kBox,      Filter::kGaussian, Filter::kLanczos3,
                                 Filter::kLanczos5, Filter::kMitchell};
  enum Coordinates : uint8_t { kAsymmetric, kHalfPixel, kHalfPixelNearest };
  constexpr PixelRounding kRoundings[] = {PixelRounding::kFloor, PixelRounding::kHalfDown,
                                          PixelRounding::kHalfUp, PixelRounding::kCeil};
  const size_t method = choice("a method", call.i(0, 0), std::size(kFilters));
  const DType dtype = method == kNearest ? call.dtype_of(0) : DType::kFloat32;
  call.gives({dtype});
  const size_t coordinates = choice(
      "a coordinate mode", call.i(1, method == kNearest ? kHalfPixelNearest : kHalfPixel), 3);
  const GridResize on_grid{.method = method == kNearest ? Method::kNearest : Method::kBicubic,
                           .output_offset = coordinates == kAsymmetric ? 0 : 0.5F,
                           .input_offset = coordinates == kHalfPixel ? 0.5F : 0,
                           .rounding = kRoundings[choice("a nearest mode", call.i(2, 0), 4)],
                           .inside_only = call.b(2, true),
                           .cubic_slope = call.t(0, -0.5)};
  const bool antialias = call.b(1);
  const bool is_on_grid = method == kNearest || (method == kBicubic && !antialias);
  if (!is_on_grid && (coordinates != kHalfPixel || !on_grid.inside_only)) {
    fail(ErrorCode::kUnsupported, "only the nearest method, and the bicubic without antialiasing, ",
         "can do without half-pixel coordinates that exclude the outside");
  }
  return resize_each(astype(call[0], dtype), [&](const NDArray& x) {
    require_rank_of("images", x, 4);
    Dims size = call.integers_in(1);
    require_image_size(size);
    if (call.b(0)) {
      // The height decides, and the width follows.
      const double ratio = static_cast<double>(x.dim(1)) / static_cast<double>(x.dim(2));
      const double width = std::ceil(static_cast<double>(size[0]) / ratio);
      size[1] = x.shape().first(3).from(1).contains(kUnknown)
                    ? kUnknown
                    : static_cast<int64_t>(std::fmin(width, INT32_MAX));
    }
    if (is_on_grid) return on_grid(x, size);
    if (method == kArea) return GridResize{Method::kArea}(x, size);
    return resample_images(x, size, [&](size_t axis, double position, Taps& taps) {
      const double step = static_cast<double>(taps.inputs()) / static_cast<double>(size[axis - 1]);
      Filtering{kFilters[method], true, antialias, on_grid.cubic_slope}.write(
          (position + 0.5) * step - 0.5, step, taps);
    });
  });
}

NDArray crop_and_resize(OpCall& call) {
  const NDArray crops =
      nd::call("crop_and_resize", {call[0], call[1], call[2], call.integers_in(3)},
               {{"method", choice<bool>("a method", call.i(0, 0), 2) ? "nearest" : "bilinear"},
                {"fill", call.t(0, 0)},
                {"integers", "numbers"}});
  return astype(crops, call.dtype_of(0));
}

/// A threshold, from an input or else from a tArg.
double threshold(OpCall& call, size_t index, double fallback) {
  if (!call.has(3 + index)) return call.t(index, fallback);
  return known_reals(reshape(call[3 + index], {}))[0];
}

NDArray suppress_boxes(OpCall& call) {
  const DType dtype = call.result_dtype(DType::kInt32);
  return astype(nd::call("non_max_suppression",
                         {call[0], call[1], call.has(2) ? call.integer_in(2) : call.i(0)},
                         {{"iouThreshold", threshold(call, 0, 0.5)},
                          {"scoreThreshold", threshold(call, 1, -INFINITY)}}),
                dtype);
}

NDArray random_crop(OpCall& call) {
  NDArray x = call[0];
  const Shape shape = call.integers_in(1);
  bool fits = shape.size() == x.ndim();
  for (size_t axis = 0; fits && axis < shape.size(); ++axis) {
    fits = shape[axis] >= 0 && (shape[axis] <= x.shape()[axis] || x.shape()[axis] == kUnknown);
  }
  if (!fits) fail(ErrorCode::kShape, "cannot crop ", x.shape(), " to ", shape);
  if (inferring()) return NDArray::without_data(x.dtype(), shape);
  for (const int64_t axis : Dims::iota(shape.size())) {
    if (shape[axis] == x.dim(axis)) continue;
    const NDArray start = integers({}, integer_number(x.dim(axis) - shape[axis]), {}, true,
                                   DType::kInt64, call.stream());
    x = take(x, iota(shape[axis], DType::kInt64) + start, axis);
  }
  return x;
}

constexpr Row kRows[] = {
    {"rgb_to_hsv", [](OpCall& call) { return convert_colors(call, "rgb_to_hsv"); }, kFloats},
    {"hsv_to_rgb", [](OpCall& call) { return convert_colors(call, "hsv_to_rgb"); }, kFloats},
    {"rgb_to_yuv", [](OpCall& call) { return mix_colors(call, kToYuv); }, kFloats},
    {"yuv_to_rgb", [](OpCall& call) { return mix_colors(call, kFromYuv); }, kFloats},
    {"rgb_to_yiq", [](OpCall& call) { return mix_colors(call, kToYiq); }, kFloats},
    {"yiq_to_rgb", [](OpCall& call) { return mix_colors(call, kFromYiq); }, kFloats},
    {"adjust_hue", [](OpCall& call) { return adjust_colors(call, "adjust_hue"); }, kFloats},
    {"adjust_saturation", [](OpCall& call) { return adjust_colors(call, "adjust_saturation"); },
     kFloats},
    {"adjust_contrast_v2",
     [](OpCall& call) { return nd::call("adjust_contrast", {call[0], amount(call)}); }, kFloats},
    {"resize_bilinear", [](OpCall& call) { return resize_on_grid(call, Method::kBilinear); }},
    {"resize_bicubic", [](OpCall& call) { return resize_on_grid(call, Method::kBicubic); }},
    {"image_resize", resize_by_method},
    {"crop_and_resize", crop_and_resize},
    {"non_max_suppression", suppress_boxes},
    {"random_crop", random_crop, kRandom},
};

}  // namespace

Rows image_rows() { return kRows; }

}  // namespace nd::nd4j
