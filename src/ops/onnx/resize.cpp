// Resize, its ancestors, and CenterCropPad.
#include <algorithm>
#include <cmath>

#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"
#include "ops/checks.h"
#include "ops/image/filters.h"
#include "ops/nn/operands.h"
#include "ops/onnx/families.h"
#include "ops/tensorflow/gradient_rules.h"
#include "primitives/convert.h"
#include "primitives/elementwise/rounding.h"
#include "primitives/elementwise/selection.h"
#include "primitives/shape/views.h"

namespace nd::onnx {
namespace {

/// Opset 1 calls the linear mode "bilinear".
enum class Mode : uint8_t { kNearest, kLinear, kCubic, kBilinear };
enum class Coordinates : uint8_t {
  kHalfPixel,
  kSymmetric,
  kPyTorch,
  kCorners,
  kAsymmetric,
  kHalfPixelNearest,
  kCrop,
};
enum class Aspect : uint8_t { kStretch, kNotLarger, kNotSmaller };

/// How one axis changes. With a scale that is given, inputs × scale need not be whole.
struct Stretch {
  double inputs;
  double outputs;
  double scale;
  double crop_start = 0;
  double crop_end = 1;

  double source_of(double position, Coordinates coordinates) const {
    const double centred = (position + 0.5) / scale - 0.5;
    switch (coordinates) {
      case Coordinates::kSymmetric:
        return centred + (inputs - outputs / scale) / 2;
      case Coordinates::kPyTorch:
        return outputs > 1 ? centred : 0;
      case Coordinates::kCorners:
        return outputs > 1 ? position * (inputs - 1) / (outputs - 1) : 0;
      case Coordinates::kAsymmetric:
        return position / scale;
      case Coordinates::kHalfPixelNearest:
        return centred + 0.5;
      case Coordinates::kCrop:
        return (inputs - 1) *
               std::lerp(crop_start, crop_end, outputs > 1 ? position / (outputs - 1) : 0.5);
      default:
        return centred;
    }
  }
};

int64_t checked_size(double size) {
  if (size >= 0 && size <= kMaxElements) return static_cast<int64_t>(size);
  fail(ErrorCode::kShape, "cannot resize an axis to ", size);
}

/// Fills in whichever of the scales and the sizes is empty. Neither is known if an input is not.
void complete(const Dims& inputs, Aspect aspect, std::vector<double>& scales, Dims& sizes) {
  if (scales.size() + sizes.size() != inputs.size() || (!scales.empty() && !sizes.empty())) {
    fail(ErrorCode::kShape, "expected either scales or sizes for ", inputs.size(), " axes, got ",
         scales.size(), " and ", sizes.size());
  }
  for (size_t i = 0; i < scales.size(); ++i) {
    if (!(scales[i] > 0)) fail(ErrorCode::kArgument, "expected positive scales, got ", scales[i]);
    // In float32, where 10 × 0.7 is 7.
    const auto size = static_cast<float>(static_cast<double>(inputs[i]) * scales[i]);
    sizes.push_back(inputs[i] == kUnknown ? kUnknown
                    : scales[i] == 1      ? inputs[i]
                                          : checked_size(size));
  }
  if (!scales.empty()) return;
  for (size_t i = 0; i < sizes.size(); ++i) {
    scales.push_back(static_cast<double>(sizes[i]) / static_cast<double>(inputs[i]));
  }
  if (aspect == Aspect::kStretch || sizes.empty()) return;
  const bool is_known = !sizes.contains(kUnknown) && !inputs.contains(kUnknown);
  const double scale =
      aspect == Aspect::kNotLarger ? std::ranges::min(scales) : std::ranges::max(scales);
  for (size_t i = 0; i < sizes.size(); ++i) {
    scales[i] = scale;
    sizes[i] = is_known ? checked_size(scale * static_cast<double>(inputs[i]) + 0.5) : kUnknown;
  }
}

Dims axes_or_all(const std::optional<Dims>& axes, const NDArray& x) {
  return axes ? normalize_axes(*axes, x.ndim()) : Dims::iota(x.ndim());
}

/// Sets to the value what a crop reads from beyond the input.
NDArray extrapolated(const NDArray& y, size_t axis, const Stretch& stretch, double value) {
  const NDArray inside =
      NDArray::empty(DType::kBool, Shape{y.shape()[axis]} + Shape::filled(y.ndim() - 1 - axis, 1));
  for (int64_t i = 0; i < inside.size(); ++i) {
    const auto place =
        static_cast<float>(stretch.source_of(static_cast<double>(i), Coordinates::kCrop));
    inside.data<bool>()[i] = place >= 0 && place <= stretch.inputs - 1;
  }
  return where(inside, y, scalar(value, y.dtype()));
}

NDArray resize(const NDArray& x, const NDArray& roi,
               const std::optional<std::vector<double>>& given_scales,
               const std::optional<Dims>& given_sizes, Mode mode, Coordinates coordinates,
               std::optional<PixelRounding> rounding, Aspect aspect,
               const std::optional<Dims>& given_axes, bool antialias, bool inside_only,
               double cubic_slope, double beyond) {
  const Dims axes = axes_or_all(given_axes, x);
  Dims inputs;
  for (const int64_t axis : axes) inputs.push_back(x.dim(axis));
  std::vector<double> scales = given_scales.value_or(std::vector<double>());
  Dims sizes = given_sizes.value_or(Dims());
  complete(inputs, aspect, scales, sizes);

  const bool crops = coordinates == Coordinates::kCrop && roi && !inferring();
  if (crops) require_shape_of("roi", roi, {2 * std::ssize(axes)});
  const std::vector<double> bounds = crops ? to_doubles(roi) : std::vector<double>();
  Stretch stretches[kMaxAxes];
  for (size_t i = 0; i < axes.size(); ++i) {
    stretches[axes[i]] = {static_cast<double>(inputs[i]), static_cast<double>(sizes[i]), scales[i],
                          crops ? bounds[i] : 0, crops ? bounds[axes.size() + i] : 1};
  }
  const Filtering filtering{mode == Mode::kCubic ? Filter::kCubic : Filter::kTriangle, inside_only,
                            antialias, cubic_slope};
  // As in onnxruntime and PyTorch, scales too near 1 to change any size change nothing. With
  // antialiasing, that holds for each axis by itself.
  const bool keeps_sizes = sizes == inputs;
  const auto write = [&](size_t axis, double position, Taps& taps) {
    const Stretch& stretch = stretches[axis];
    const bool is_kept =
        keeps_sizes || stretch.scale == 1 || (antialias && stretch.inputs == stretch.outputs);
    if (is_kept && !crops) return taps.add(position, 1);
    const double place = stretch.source_of(position, coordinates);
    if (mode != Mode::kNearest) return filtering.write(place, 1 / stretch.scale, taps);
    // As float32, a place that is a tie but for the rounding of its scale is one again.
    const PixelRounding before_opset_11 =
        stretch.scale < 1 ? PixelRounding::kCeil : PixelRounding::kFloor;
    const double half = coordinates == Coordinates::kAsymmetric ? 0 : 0.5;
    taps.add(
        nearest_pixel(static_cast<float>(place + half) - half, rounding.value_or(before_opset_11)),
        1);
  };
  const bool copies = mode == Mode::kNearest;
  NDArray y = resample(copies ? x : Precision({x}).widen(x), axes, sizes, write);
  for (size_t i = 0; crops && y.size() > 0 && i < axes.size(); ++i) {
    y = extrapolated(y, axes[i], stretches[axes[i]], beyond);
  }
  if (crops && !copies) y = tensorflow::without_gradient_for(roi, y);
  return copies ? y : astype(is_float(x.dtype()) ? y : rint(y), x.dtype());
}

NDArray upsample(const NDArray& x, std::optional<std::vector<double>> scales, Mode mode,
                 std::optional<double> height_scale, std::optional<double> width_scale) {
  if (height_scale && width_scale) scales = {1, 1, *height_scale, *width_scale};
  return resize(x, {}, scales, {}, mode, Coordinates::kAsymmetric, {}, Aspect::kStretch, {}, false,
                false, 0, 0);
}

NDArray center_crop_pad(const NDArray& x, const Shape& sizes, const std::optional<Dims>& given) {
  const Dims axes = axes_or_all(given, x);
  if (sizes.size() != axes.size()) {
    fail(ErrorCode::kShape, "expected a size for each of the axes ", axes, ", got ", sizes);
  }
  Shape shape = x.shape();
  for (size_t i = 0; i < axes.size(); ++i) shape[axes[i]] = sizes[i];
  checked_element_count(shape, inferring());
  if (inferring()) return NDArray::without_data(x.dtype(), shape);
  Dims skipped;
  Dims padded;
  Shape kept;
  for (size_t axis = 0; axis < x.ndim(); ++axis) {
    kept.push_back(std::min(shape[axis], x.shape()[axis]));
    skipped.push_back((x.shape()[axis] - kept[axis]) / 2);
    padded.push_back((shape[axis] - kept[axis]) / 2);
  }
  const Dims ones = Dims::filled(x.ndim(), 1);
  return embed(window(x, skipped, ones, kept), padded, ones, shape);
}

constexpr Op kOps[] = {
    {"onnx.Resize(X: array, fixed roi: array?, scales: floats?, sizes: shape?, *, "
     "mode: 'nearest'|'linear'|'cubic'|'bilinear' = 'nearest', "
     "coordinate_transformation_mode: "
     "'half_pixel'|'half_pixel_symmetric'|'pytorch_half_pixel'|'align_corners'|'asymmetric'|'tf_"
     "half_pixel_for_nn'|'tf_crop_and_resize' = 'half_pixel', "
     "nearest_mode: 'round_prefer_floor'|'round_prefer_ceil'|'floor'|'ceil' = "
     "'round_prefer_floor', "
     "keep_aspect_ratio_policy: 'stretch'|'not_larger'|'not_smaller' = 'stretch', axes: ints?, "
     "antialias: bool = false, exclude_outside: bool = false, cubic_coeff_a: float = -0.75, "
     "extrapolation_value: float = 0) -> Y: X",
     "", bind<resize>, kAnySizes, "resize"},
    {"onnx.Upsample(X: array, scales: floats?, *, "
     "mode: 'nearest'|'linear'|'cubic'|'bilinear' = 'nearest', height_scale: float?, "
     "width_scale: float?) -> Y: X",
     "", bind<upsample>, kAnySizes, "resize"},
    {"onnx.CenterCropPad(input_data: array, shape: shape, *, axes: ints?) -> output_data: "
     "input_data",
     "", bind<center_crop_pad>, kAnySizes},
};

}  // namespace

std::span<const Op> resize_ops() { return kOps; }

}  // namespace nd::onnx
