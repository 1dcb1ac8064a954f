// Resizing, cropping and cutting into patches.
#include <cmath>

#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"
#include "ops/checks.h"
#include "ops/families.h"
#include "ops/image/filters.h"
#include "ops/image/patches.h"
#include "ops/image/pixel_values.h"
#include "ops/nn/operands.h"
#include "ops/nn/window_options.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/elementwise/logic.h"
#include "primitives/elementwise/rounding.h"
#include "primitives/elementwise/selection.h"
#include "primitives/image/interpolate.h"
#include "primitives/index/gather.h"
#include "primitives/index/sequence.h"
#include "primitives/reduce/reduce.h"
#include "primitives/shape/join.h"
#include "primitives/shape/pad.h"
#include "primitives/shape/views.h"

namespace nd {
namespace {

/// The choices before these are filters, in the order of Filter.
enum class Method : uint8_t { kNearest = 6, kArea };

NDArray resize(const NDArray& images, const Dims& size, Method method, bool antialias,
               bool align_corners, ImageLayout layout, Integers integers) {
  if (images.ndim() < 3) {
    fail(ErrorCode::kShape, "expected images with height, width and channel axes, got shape ",
         images.shape());
  }
  require_image_size(size);
  if (align_corners && method == Method::kArea) {
    fail(ErrorCode::kArgument, "alignCorners does not apply to the method 'area'");
  }
  const auto first =
      static_cast<int64_t>(images.ndim()) - (layout == ImageLayout::kChannelsLast ? 3 : 2);
  const auto write = [&](size_t axis, double position, Taps& taps) {
    const auto inputs = static_cast<double>(taps.inputs());
    const auto outputs = static_cast<double>(size[axis - first]);
    if (method == Method::kArea) {
      return write_area(position * inputs / outputs, (position + 1) * inputs / outputs, taps);
    }
    const double point = align_corners ? position * (inputs - 1) / std::fmax(outputs - 1, 1)
                                       : (position + 0.5) * inputs / outputs - 0.5;
    if (method == Method::kNearest) return taps.add(point + 0.5, 1);
    Filtering{static_cast<Filter>(method), true, antialias}.write(point, inputs / outputs, taps);
  };
  const Dims axes{first, first + 1};
  if (method == Method::kNearest) return resample(images, axes, size, write);
  return like_images(resample(Precision({images}).widen(images), axes, size, write), images,
                     integers);
}

enum class CropMethod : uint8_t { kBilinear, kNearest };

NDArray crop_and_resize(const NDArray& images, const NDArray& boxes, const NDArray& sources,
                        const Dims& size, CropMethod method, double fill, Integers integers) {
  require_axes_of("images", images, 4, "[batch, height, width, channels]");
  require_shape_of("boxes", boxes, {kUnknown, 4});
  require_shape_of("boxIndices", sources, {boxes.dim(0)});
  require_image_size(size);
  const Precision precision({images});
  const auto finish = [&](const NDArray& crops) { return like_images(crops, images, integers); };
  if (!std::isfinite(fill) && are_levels(images, integers)) {
    fail(ErrorCode::kArgument, "expected a fill that ", images.dtype(), " can hold, got ", fill);
  }
  if (inferring()) {
    return finish(
        NDArray::without_data(precision.working(), image_shape(boxes.dim(0), size, images.dim(3))));
  }
  const Arrays corners = unstack(expand_dims(precision.widen(boxes), {1, 2}), 3);
  Arrays coordinates;
  NDArray outside = scalar(0, DType::kBool);
  for (size_t axis = 0; axis < 2; ++axis) {
    const NDArray& start = corners[axis];
    const NDArray& end = corners[axis + 2];
    const auto last = static_cast<double>(images.shape()[axis + 1] - 1);
    const NDArray counts = expand_dims(iota(size[axis], start.dtype()), {axis == 0 ? 1 : 0});
    // Rounded in TensorFlow's order, which decides whether a box's edge is still inside the image.
    NDArray place =
        size[axis] == 1
            ? (start + end) * 0.5 * last
            : start * last + counts * ((end - start) * last / static_cast<double>(size[axis] - 1));
    outside = logical_or(outside, logical_or(less(place, number(0)), greater(place, number(last))));
    if (method == CropMethod::kNearest) place = floor(place + 0.5);
    coordinates.push_back(broadcast_to(place, Shape{boxes.dim(0)} + size));
  }
  const NDArray crops =
      interpolate(precision.widen(images), stack(coordinates, -1),
                  method == CropMethod::kNearest ? Interpolation::kNearest : Interpolation::kLinear,
                  Boundary::kEdge, sources);
  if (to_doubles(any(outside))[0] == 0) return finish(crops);
  return finish(where(expand_dims(outside, {-1}), number(fill), crops));
}

NDArray extract_patches(const NDArray& images, const Arguments& arguments) {
  const WindowOptions options(arguments, std::max<size_t>(images.ndim(), 3) - 2);
  options.check_images(images);
  const NDArray x = to_channels_last(images, options.layout());
  const Sliding sliding = options.window().over(spatial_sizes_of(x.shape()));
  const Shape shape =
      image_shape(x.dim(0), sliding.output, multiply_sizes(element_count(sliding.size), x.dim(-1)));
  Dims widths = Dims::filled(2 * x.ndim(), 0);
  for (size_t axis = 0; axis < sliding.size.size(); ++axis) {
    widths[2 * axis + 2] = sliding.before[axis];
    widths[2 * axis + 3] = sliding.after[axis];
  }
  if (inferring())
    return from_channels_last(NDArray::without_data(x.dtype(), shape), options.layout());
  const NDArray padded = pad(x, widths, PadMode::kConstant, scalar(0, x.dtype()));
  return from_channels_last(reshape(gather(padded, select_patches(sliding, 1)), shape),
                            options.layout());
}

constexpr Op kOps[] = {
    {"image.resize(images: array, size: shape, *, method: "
     "'bilinear'|'bicubic'|'lanczos3'|'lanczos5'|'gaussian'|'mitchell'|'nearest'|'area' = "
     "'bilinear', antialias: bool = false, alignCorners: bool = false, " ND_LAYOUT ", " ND_INTEGERS
     ") -> y: method=nearest? images | " ND_LIKE_IMAGES,
     "Images [..., H, W, C] at the size [height, width]. antialias widens the filter when "
     "shrinking.",
     bind<resize>},
    {"image.cropAndResize(images: array, boxes: array, boxIndices: indices, size: shape, *, "
     "method: 'bilinear'|'nearest' = 'bilinear', fill: float = 0, " ND_INTEGERS
     ") -> crops: " ND_LIKE_IMAGES,
     "Each box [y1, x1, y2, x2], in fractions of the image that boxIndices names, sampled at the "
     "size. Points outside the image give fill.",
     bind<crop_and_resize>},
    {"image.extractPatches(images: array, size: ints, *, stride: ints?, " ND_WINDOW_OPTIONS
     ") -> patches: images",
     "Each window of images [N, ...spatial, C], flattened into the channels. The stride defaults "
     "to the size.",
     bind<extract_patches>},
};

}  // namespace

std::span<const Op> geometry_ops() { return kOps; }

}  // namespace nd
