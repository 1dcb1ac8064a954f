// The ops that choose boxes and pool over them.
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
#include "primitives/elementwise/arithmetic.h"
#include "primitives/image/interpolate.h"
#include "primitives/image/suppress.h"
#include "primitives/shape/join.h"
#include "primitives/shape/views.h"

namespace nd::onnx {
namespace {

NDArray non_max_suppression(NDArray boxes, const NDArray& scores, int64_t limit, double overlap,
                            std::optional<double> min_score, bool centred) {
  require_axes_of("scores", scores, 3, "[batch, classes, boxes]");
  require_shape_of("boxes", boxes, {scores.dim(0), scores.dim(2), 4});
  if (inferring()) return NDArray::without_data(DType::kInt64, {kUnknown, 3});
  if (centred) {
    const NDArray centres = narrow(boxes, 2, 0, 2);
    const NDArray halves = narrow(boxes, 2, 2, 2) / 2;
    boxes = concat({centres - halves, centres + halves}, 2);
  }
  const Suppression how =
      suppression(std::max<int64_t>(limit, 0), overlap, min_score.value_or(-INFINITY));
  Dims rows;
  for (int64_t image = 0; scores.size() > 0 && image < scores.dim(0); ++image) {
    for (const int64_t chosen : suppress_classes(narrow(boxes, 0, image, 1),
                                                 squeeze(narrow(scores, 0, image, 1), {0}), how)) {
      for (const int64_t index : {image, chosen / scores.dim(2), chosen % scores.dim(2)}) {
        rows.push_back(index);
      }
    }
  }
  return reshape(int64_vector(rows), {-1, 3});
}

/// One bin of one box, whose corners are [x1, y1, x2, y2] in pixels.
struct Bin {
  const float* box;
  /// Each pair is x and then y.
  float index[2];
  float count[2];
  float limit[2];
  double first_pixel;
  Taps& taps;

  void add(double x, double y, double weight) const {
    taps.add(first_pixel + y * limit[0] + x, weight);
  }
};

/// The weighted sum, or the largest weighted pixel, of each bin of each box.
NDArray pool_boxes(const NDArray& x, const NDArray& rois, const NDArray& sources, const Dims& bins,
                   double scale, bool takes_maxima, FunctionRef<void(const Bin&)> write) {
  require_axes_of("X", x, 4, "[batch, channels, height, width]");
  require_shape_of("rois", rois, {kUnknown, 4});
  require_shape_of("batch_indices", sources, {rois.dim(0)});
  require_image_size(bins);
  const Shape shape = Shape{rois.dim(0), x.dim(1)} + bins;
  if (checked_element_count(shape, inferring()) == 0 || inferring()) {
    return filled(shape, 0, x.dtype());
  }
  if (x.size() == 0) fail(ErrorCode::kShape, "cannot pool the empty images ", x.shape());
  const Dims images = image_indices(sources, x.dim(0));
  const NDArray corners = packed(astype(rois, DType::kFloat32) * scale);
  const Precision precision({x});
  const NDArray pixels = reshape(copy(move_axis(precision.widen(x), 1, 3)), {-1, x.dim(1)});
  const auto real = [](int64_t n) { return static_cast<float>(n); };
  Taps taps(pixels.dim(0));
  Arrays parts;
  for (size_t box = 0; box < images.size(); ++box) {
    for (int64_t i = 0; i < bins[0] * bins[1]; ++i) {
      write({corners.data<float>() + 4 * box,
             {real(i % bins[1]), real(i / bins[1])},
             {real(bins[1]), real(bins[0])},
             {real(x.dim(3)), real(x.dim(2))},
             static_cast<double>(images[box] * x.dim(2) * x.dim(3)),
             taps});
      taps.end_row();
    }
    // Maxima pad each bin to the largest, so a box has a table of its own.
    if (takes_maxima) parts.push_back(std::exchange(taps, Taps(pixels.dim(0))).maxima(pixels));
  }
  const NDArray y = takes_maxima ? concat(parts, 0) : taps.sums(pixels, 0);
  return precision.finish(move_axis(reshape(y, {shape[0], bins[0], bins[1], shape[1]}), 3, 1));
}

/// The four neighbours of a point. One that is over a pixel outside counts as 0.
void add_bilinear(const Bin& bin, float x, float y, double weight) {
  if (!(x >= -1 && y >= -1 && x <= bin.limit[0] && y <= bin.limit[1])) return bin.add(0, 0, 0);
  x = std::clamp(x, 0.0F, bin.limit[0] - 1);
  y = std::clamp(y, 0.0F, bin.limit[1] - 1);
  const float across = x - std::floor(x);
  const float down = y - std::floor(y);
  for (int corner = 0; corner < 4; ++corner) {
    bin.add(corner & 1 ? std::ceil(x) : std::floor(x), corner & 2 ? std::ceil(y) : std::floor(y),
            weight * (corner & 1 ? across : 1 - across) * (corner & 2 ? down : 1 - down));
  }
}

enum class Pooling : uint8_t { kAverage, kMax };
enum class Coordinates : uint8_t { kHalfPixel, kOutputHalfPixel };

NDArray roi_align(const NDArray& x, const NDArray& rois, const NDArray& sources, Pooling pooling,
                  std::optional<Coordinates> coordinates, int64_t height, int64_t width,
                  int64_t ratio, double scale, int64_t opset) {
  const bool centred = coordinates ? *coordinates == Coordinates::kHalfPixel : opset >= 16;
  const auto write = [&](const Bin& bin) {
    float starts[2];
    float sizes[2];
    double samples[2];
    for (size_t axis = 0; axis < 2; ++axis) {
      const float extent = bin.box[axis + 2] - bin.box[axis];
      sizes[axis] = (centred ? extent : std::max(extent, 1.0F)) / bin.count[axis];
      starts[axis] = bin.box[axis] - (centred ? 0.5F : 0) + bin.index[axis] * sizes[axis];
      samples[axis] = ratio > 0 ? static_cast<double>(ratio) : std::ceil(sizes[axis]);
    }
    if (!(samples[0] > 0 && samples[1] > 0)) return bin.add(0, 0, 0);
    const auto place = [&](size_t axis, double i) {
      return starts[axis] + static_cast<float>((i + 0.5) * sizes[axis] / samples[axis]);
    };
    const double weight = pooling == Pooling::kMax ? 1 : 1 / (samples[0] * samples[1]);
    for (double row = 0; row < samples[1]; ++row) {
      for (double column = 0; column < samples[0]; ++column) {
        add_bilinear(bin, place(0, column), place(1, row), weight);
      }
    }
  };
  return tensorflow::without_gradient_for(
      rois, pool_boxes(x, rois, sources, {height, width}, scale, pooling == Pooling::kMax, write));
}

void write_whole_pixels(const Bin& bin) {
  double starts[2];
  double ends[2];
  for (size_t axis = 0; axis < 2; ++axis) {
    const float first = std::round(bin.box[axis]);
    const float size = std::max(std::round(bin.box[axis + 2]) - first + 1, 1.0F) / bin.count[axis];
    starts[axis] = std::max(first + std::floor(bin.index[axis] * size), 0.0F);
    ends[axis] = std::min(first + std::ceil((bin.index[axis] + 1) * size), bin.limit[axis]);
  }
  if (!(starts[0] < ends[0] && starts[1] < ends[1])) return bin.add(0, 0, 0);
  for (double y = starts[1]; y < ends[1]; ++y) {
    for (double x = starts[0]; x < ends[0]; ++x) bin.add(x, y, 1);
  }
}

NDArray max_roi_pool(const NDArray& x, const NDArray& rois, const Dims& bins, double scale) {
  require_shape_of("rois", rois, {kUnknown, 5});
  return pool_boxes(x, narrow(rois, 1, 1, 4), astype(ravel(narrow(rois, 1, 0, 1)), DType::kInt64),
                    bins, scale, true, [](const Bin& bin) { write_whole_pixels(bin); });
}

constexpr Op kOps[] = {
    {"onnx.NonMaxSuppression(boxes: array, scores: array, max_output_boxes_per_class: int = 0, "
     "iou_threshold: float = 0, score_threshold: float?, *, center_point_box: bool = false) -> "
     "selected_indices: int64",
     "", bind<non_max_suppression>, kAnySizes, "non_max_suppression"},
    {"onnx.RoiAlign(X: array, fixed rois: array, batch_indices: array, *, "
     "mode: 'avg'|'max' = 'avg', "
     "coordinate_transformation_mode: 'half_pixel'|'output_half_pixel'?, output_height: int = 1, "
     "output_width: int = 1, sampling_ratio: int = 0, spatial_scale: float = 1, opset: int) "
     "-> Y: X",
     "A gradient for the boxes is an error.", bind<roi_align>, kAnySizes},
    {"onnx.MaxRoiPool(X: array, fixed rois: array, *, pooled_shape: ints, "
     "spatial_scale: float = 1) -> Y: X",
     "", bind<max_roi_pool>},
};

}  // namespace

std::span<const Op> box_ops() { return kOps; }

}  // namespace nd::onnx
