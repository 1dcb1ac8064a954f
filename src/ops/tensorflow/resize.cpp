// The ops that resample images. Places are worked out in float32, as TensorFlow's are.
#include <cmath>

#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"
#include "ops/checks.h"
#include "ops/image/filters.h"
#include "ops/image/grid_resize.h"
#include "ops/registry/call.h"
#include "ops/tensorflow/families.h"
#include "ops/tensorflow/gradient_rules.h"
#include "primitives/conv/sliding.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/elementwise/rounding.h"
#include "primitives/elementwise/selection.h"
#include "primitives/image/interpolate.h"
#include "primitives/index/sequence.h"
#include "primitives/shape/join.h"
#include "primitives/shape/pad.h"
#include "primitives/shape/views.h"

namespace nd::tensorflow {
namespace {

using Method = GridResize::Method;

[[gnu::noinline]] NDArray resize(const NDArray& images, const Dims& size, bool aligned,
                                 bool centred, Method method) {
  return GridResize::of(method, aligned, centred)(
      method == Method::kNearest ? images : astype(images, DType::kFloat32), size);
}

template <Method kMethod>
NDArray resize_by(const NDArray& images, const Dims& size, bool aligned, bool centred) {
  return resize(images, size, aligned, centred, kMethod);
}

NDArray resize_area(const NDArray& images, const Dims& size, bool aligned) {
  return resize(images, size, aligned, false, Method::kArea);
}

NDArray scale_and_translate(const NDArray& images, const Dims& size, const NDArray& scale,
                            const NDArray& translation, Filter filter, bool antialias) {
  require_shape_of("scale", scale, {2});
  require_shape_of("translation", translation, {2});
  const NDArray settings = astype(concat({scale, translation}, 0), DType::kFloat32);
  const auto write = [&](size_t axis, double position, Taps& taps) {
    const float factor = settings.data<float>()[axis - 1];
    if (!(factor > 0))
      fail(ErrorCode::kArgument, "expected a positive scale, got ", double{factor});
    const float step = 1 / factor;
    const float place =
        static_cast<float>(position + 0.5) * step - step * settings.data<float>()[axis + 1];
    if (place < 0 || place > static_cast<float>(taps.inputs())) return;
    Filtering{filter, true, antialias}.write(place - 0.5, step, taps);
  };
  return without_gradient_for(settings,
                              resample_images(astype(images, DType::kFloat32), size, write));
}

NDArray crop_and_resize(const NDArray& images, const NDArray& boxes, const NDArray& sources,
                        const Dims& size, std::string_view method, double fill) {
  return call("crop_and_resize", {astype(images, DType::kFloat32), boxes, sources, size},
              {{"method", std::string(method)}, {"fill", fill}});
}

enum class Sampling : uint8_t { kNearest, kBilinear };
enum class Fill : uint8_t { kConstant, kReflect, kWrap, kNearest };

/// Brings coordinates into an axis of that size, unless a constant lies beyond it.
NDArray folded(NDArray place, Fill fill, double size) {
  if (fill == Fill::kConstant) return place;
  if (fill == Fill::kReflect) {
    place = remainder(place, number(2 * size));
    place = where(less(place, number(size)), place, 2 * size - 1 - place);
  } else if (fill == Fill::kWrap) {
    const NDArray turns = trunc(place / std::fmax(size - 1, 1)) - less(place, number(0));
    place = place - except_where(equal(place, number(size - 1)), turns) * size;
  }
  return clip(place, number(0), number(size - 1));
}

/// A transform's first two rows give the x and y that an output pixel reads, over its third.
NDArray transform_images(const NDArray& images, const NDArray& transforms, const Dims& size,
                         const NDArray& fill_value, Sampling sampling, Fill fill) {
  require_rank_of("images", images, 4);
  require_shape_of("transforms", transforms, {kUnknown, 8});
  require_broadcast_of("transforms", transforms, {images.dim(0), 8});
  require_image_size(size);
  const Shape shape = image_shape(images.dim(0), size, images.dim(3));
  if (inferring()) return NDArray::without_data(images.dtype(), shape);

  Arrays terms = unstack(expand_dims(transforms, {1, 2}), 3);
  terms.push_back(number(1));
  const NDArray x = iota(size[1], DType::kFloat32);
  const NDArray y = expand_dims(iota(size[0], DType::kFloat32), {1});
  const auto row = [&](size_t i) {
    return terms[3 * i] * x + terms[3 * i + 1] * y + terms[3 * i + 2];
  };
  const NDArray divisor = row(2);
  const DType dtype = promote(images.dtype(), DType::kFloat32);
  Arrays coordinates;
  for (size_t axis = 1; axis <= 2; ++axis) {
    NDArray place =
        folded(row(2 - axis) / divisor, fill, static_cast<double>(images.shape()[axis]));
    if (sampling == Sampling::kNearest) place = trunc(place + copysign(number(0.5), place));
    // The image gets a border of the fill value, which the edge rule carries outwards.
    place = only_where(divisor, astype(place, dtype) + 1);
    coordinates.push_back(broadcast_to(place, shape.first(3)));
  }
  const NDArray bordered =
      pad(astype(images, dtype), {0, 0, 1, 1, 1, 1, 0, 0}, PadMode::kConstant,
          fill_value ? astype(astype(fill_value, images.dtype()), dtype) : scalar(0, dtype));
  return astype(interpolate(bordered, stack(coordinates, -1), static_cast<Interpolation>(sampling),
                            Boundary::kEdge),
                images.dtype());
}

enum class Padding : uint8_t { kValid, kSame };

Dims spatial_part(const Dims& values, size_t ndim) {
  if (ndim < 3 || values.size() != ndim || values[0] != 1 || values.back() != 1) {
    fail(ErrorCode::kArgument, "expected [1, ...spatial, 1] for ", ndim, " axes, got ", values);
  }
  return values.first(ndim - 1).from(1);
}

NDArray extract_patches(const NDArray& images, const Dims& sizes, const Dims& strides,
                        const std::optional<Dims>& rates, Padding padding) {
  const size_t ndim = images.ndim();
  return call("extract_patches", {images, spatial_part(sizes, ndim)},
              {{"stride", spatial_part(strides, ndim)},
               {"dilation", rates ? spatial_part(*rates, ndim) : Dims{1}},
               {"padding", padding == Padding::kSame ? "same" : "valid"}});
}

constexpr Op kOps[] = {
    {"tf.ResizeNearestNeighbor(images: array, size: shape, *, align_corners: bool = false, "
     "half_pixel_centers: bool = false) -> resized_images: images",
     "", bind<resize_by<Method::kNearest>>, kAnySizes, "resize"},
    {"tf.ResizeBilinear(images: array, size: shape, *, align_corners: bool = false, "
     "half_pixel_centers: bool = false) -> resized_images: float32",
     "", bind<resize_by<Method::kBilinear>>, kAnySizes, "resize"},
    {"tf.ResizeBicubic(images: array, size: shape, *, align_corners: bool = false, "
     "half_pixel_centers: bool = false) -> resized_images: float32",
     "", bind<resize_by<Method::kBicubic>>, kAnySizes, "resize"},
    {"tf.ResizeArea(images: array, size: shape, *, align_corners: bool = false) "
     "-> resized_images: float32",
     "", bind<resize_area>, kAnySizes, "resize"},
    {"tf.ScaleAndTranslate(images: array, size: shape, fixed scale: array, "
     "fixed translation: array, *, "
     "kernel_type: "
     "'triangle'|'keyscubic'|'lanczos3'|'lanczos5'|'gaussian'|'mitchellcubic'|'lanczos1'|'box' = "
     "'lanczos3', "
     "antialias: bool = true) -> resized_images: float32",
     "", bind<scale_and_translate>, kAnySizes, "resize"},
    {"tf.CropAndResize(image: array, boxes: array, box_ind: array, crop_size: shape, *, method: "
     "'bilinear'|'nearest' = 'bilinear', extrapolation_value: float = 0) -> crops: float32",
     "", bind<crop_and_resize>, kAnySizes, "crop_and_resize"},
    {"tf.ImageProjectiveTransformV3(images: array, transforms: array, output_shape: shape, "
     "fill_value: array?, *, interpolation: 'NEAREST'|'BILINEAR', fill_mode: "
     "'CONSTANT'|'REFLECT'|'WRAP'|'NEAREST' = 'CONSTANT') -> transformed_images: images",
     "", bind<transform_images>, kAnySizes},
    {"tf.ExtractImagePatches(images: array, *, ksizes: ints, strides: ints, rates: ints?, padding: "
     "'VALID'|'SAME') -> patches: images",
     "", bind<extract_patches>, kAnySizes, "extract_patches"},
};

}  // namespace

std::span<const Op> resize_ops() { return kOps; }

}  // namespace nd::tensorflow
