// The ops that choose and draw bounding boxes.
#include <algorithm>
#include <cmath>
#include <cstring>

#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"
#include "ops/checks.h"
#include "ops/tensorflow/families.h"
#include "ops/tensorflow/gradient_rules.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/rounding.h"
#include "primitives/elementwise/selection.h"
#include "primitives/image/suppress.h"
#include "primitives/index/gather.h"
#include "primitives/shape/join.h"
#include "primitives/shape/views.h"
#include "primitives/sort/sort.h"

namespace nd::tensorflow {
namespace {

/// With zeros after it, up to that many rows.
NDArray lengthened(const NDArray& x, int64_t rows) {
  const Shape shape = Shape{rows} + x.shape().from(1);
  if (inferring()) return NDArray::without_data(x.dtype(), shape);
  return embed(x, Dims::filled(x.ndim(), 0), Dims::filled(x.ndim(), 1), shape);
}

NDArray count_of(const NDArray& x) {
  return inferring() ? NDArray::without_data(DType::kInt32, {})
                     : scalar(static_cast<double>(x.size()), DType::kInt32);
}

Arrays suppress_v5(const NDArray& boxes, const NDArray& scores, int64_t limit, double overlap,
                   double min_score, double sigma, bool pads) {
  Suppression how = suppression(limit, overlap, min_score);
  how.sigma = static_cast<float>(sigma);
  Arrays results = suppress(boxes, scores, how);
  const NDArray count = count_of(results[0]);
  for (NDArray& result : results) result = pads ? lengthened(result, limit) : result;
  results.push_back(count);
  return results;
}

Arrays suppress_v4(const NDArray& boxes, const NDArray& scores, int64_t limit, double overlap,
                   double min_score, bool pads) {
  Arrays results = suppress_v5(boxes, scores, limit, overlap, min_score, 0, pads);
  return {results[0], results[2]};
}

NDArray suppress_overlaps(const NDArray& overlaps, const NDArray& scores, int64_t limit,
                          double overlap, double min_score) {
  Suppression how = suppression(limit, overlap, min_score);
  how.given_overlaps = true;
  return suppress(overlaps, scores, how)[0];
}

/// Each image's best boxes over all classes.
Arrays suppress_combined(const NDArray& boxes, const NDArray& scores, int64_t per_class,
                         int64_t total, double overlap, double min_score, bool pads_per_class,
                         bool clips) {
  require_rank_of("scores", scores, 3);
  require_shape_of("boxes", boxes, {scores.dim(0), scores.dim(1), kUnknown, 4});
  const int64_t batch = scores.dim(0);
  const int64_t classes = scores.dim(2);
  if (boxes.dim(2) != 1) require_shape_of("boxes", boxes, scores.shape() + Shape{4});
  if (per_class < 1 || total < 1) {
    fail(ErrorCode::kArgument, "expected positive limits, got ", per_class, " and ", total);
  }
  if (pads_per_class) total = std::min(total, multiply_sizes(per_class, classes));
  if (inferring() || batch == 0) {
    const NDArray each = filled({batch, total}, 0, DType::kFloat32);
    return {filled({batch, total, 4}, 0, DType::kFloat32), each, each,
            filled({batch}, 0, DType::kInt32)};
  }
  const Arrays all_boxes = unstack(swap_axes(boxes, 1, 2), 0);
  const Arrays all_scores = unstack(swap_axes(scores, 1, 2), 0);
  const NDArray count = integer_number(scores.dim(1));
  Arrays parts[4];
  for (size_t i = 0; i < all_boxes.size(); ++i) {
    const NDArray flat = ravel(all_scores[i]);
    NDArray chosen = int64_vector(
        suppress_classes(all_boxes[i], all_scores[i], suppression(per_class, overlap, min_score)));
    const NDArray order = argsort(-take(flat, chosen, 0), 0);
    chosen = take(chosen, narrow(order, 0, 0, std::min(total, order.size())), 0);
    const NDArray corners = take(reshape(all_boxes[i], {-1, 4}),
                                 boxes.dim(2) == 1 ? remainder(chosen, count) : chosen, 0);
    parts[0].push_back(lengthened(clips ? clip(corners, number(0), number(1)) : corners, total));
    parts[1].push_back(lengthened(take(flat, chosen, 0), total));
    parts[2].push_back(lengthened(astype(floor_divide(chosen, count), DType::kFloat32), total));
    parts[3].push_back(count_of(chosen));
  }
  Arrays results;
  for (const Arrays& part : parts) results.push_back(stack(part, 0));
  return results;
}

/// TensorFlow's ten, as RGBA in halves.
constexpr uint8_t kColors[][4] = {{2, 2, 0, 2}, {0, 0, 2, 2}, {2, 0, 0, 2}, {0, 2, 0, 2},
                                  {1, 0, 1, 2}, {1, 1, 0, 2}, {1, 0, 0, 2}, {0, 0, 1, 2},
                                  {0, 2, 2, 2}, {2, 0, 2, 2}};

/// A row for each colour, with the images' channels.
NDArray palette(const NDArray& colors, int64_t channels) {
  if (colors) require_rank_of("colors", colors, 2);
  if ((channels != 1 && channels != 3 && channels != 4) || (colors && colors.dim(1) < channels)) {
    fail(ErrorCode::kShape, "expected 1, 3 or 4 channels, and as many in a colour, got ", channels);
  }
  if (colors && colors.size() > 0) return narrow(colors, 1, 0, channels);
  if (channels == 1) return filled({1, 1}, 1, DType::kFloat32);
  const NDArray halves = NDArray::empty(DType::kUInt8, {std::ssize(kColors), 4});
  std::memcpy(halves.data(), kColors, sizeof(kColors));
  return narrow(halves * 0.5, 1, 0, channels);
}

NDArray draw_boxes(const NDArray& images, const NDArray& boxes, const NDArray& colors) {
  require_rank_of("images", images, 4);
  require_shape_of("boxes", boxes, {images.dim(0), kUnknown, 4});
  if (inferring()) return NDArray::without_data(images.dtype(), images.shape());
  const NDArray table = palette(colors, images.dim(3));
  NDArray canvas = copy_elements(images);
  const NDArray corners = packed(boxes, DType::kFloat32);
  for (int64_t box = 0; box < boxes.size() / 4; ++box) {
    float edges[4];
    Dims starts{box / boxes.dim(1), 0, 0, 0};
    Shape sizes{1, 0, 0, images.dim(3)};
    for (size_t axis = 1; axis <= 2; ++axis) {
      const auto last = static_cast<float>(images.shape()[axis] - 1);
      const float low = edges[axis - 1] =
          std::trunc(corners.data<float>()[4 * box + axis - 1] * last);
      const float high = edges[axis + 1] =
          std::trunc(corners.data<float>()[4 * box + axis + 1] * last);
      if (!(low <= high && low <= last && high >= 0)) continue;
      const int64_t end = static_cast<int64_t>(std::min(high, last)) + 1;
      starts[axis] = static_cast<int64_t>(std::max(low, 0.0F));
      sizes[axis] = std::max<int64_t>(std::min(end, images.shape()[axis]) - starts[axis], 0);
    }
    for (size_t side = 0; side < 4 && !sizes.contains(0); ++side) {
      const size_t axis = 1 + side % 2;
      if (edges[side] < 0 || edges[side] >= static_cast<float>(images.shape()[axis])) continue;
      Dims from = starts;
      Shape line = sizes;
      from[axis] = static_cast<int64_t>(edges[side]);
      line[axis] = 1;
      write_elements(narrow(table, 0, box % boxes.dim(1) % table.dim(0), 1),
                     window(canvas, from, {1, 1, 1, 1}, line));
    }
  }
  return without_gradient_for(table, without_gradient_for(images, canvas));
}

constexpr Op kOps[] = {
    {"tf.NonMaxSuppressionV4(boxes: array, scores: array, max_output_size: int, "
     "iou_threshold: float, score_threshold: float, *, pad_to_max_output_size: bool = false) "
     "-> selected_indices: int32, valid_outputs: int32",
     "", bind<suppress_v4>, kAnySizes, "non_max_suppression"},
    {"tf.NonMaxSuppressionV5(boxes: array, scores: array, max_output_size: int, "
     "iou_threshold: float, score_threshold: float, soft_nms_sigma: float, *, "
     "pad_to_max_output_size: bool = false) -> selected_indices: int32, selected_scores: scores, "
     "valid_outputs: int32",
     "", bind<suppress_v5>, kAnySizes, "soft_non_max_suppression"},
    {"tf.NonMaxSuppressionWithOverlaps(overlaps: array, scores: array, max_output_size: int, "
     "iou_threshold: float, score_threshold: float) -> selected_indices: int32",
     "", bind<suppress_overlaps>, kAnySizes},
    {"tf.CombinedNonMaxSuppression(boxes: array, scores: array, max_output_size_per_class: int, "
     "max_total_size: int, iou_threshold: float, score_threshold: float, *, pad_per_class: bool = "
     "false, clip_boxes: bool = true) -> nmsed_boxes: float32, nmsed_scores: float32, "
     "nmsed_classes: float32, valid_detections: int32",
     "", bind<suppress_combined>},
    {"tf.DrawBoundingBoxesV2(images: array, boxes: array, fixed colors: array?) -> output: images",
     "", bind<draw_boxes>, kAnySizes},
};

}  // namespace

std::span<const Op> box_ops() { return kOps; }

}  // namespace nd::tensorflow
