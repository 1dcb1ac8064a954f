#include <cmath>

#include "core/error.h"
#include "ops/families.h"
#include "ops/nn/operands.h"
#include "primitives/image/suppress.h"

namespace nd {
namespace {

/// The threshold is rounded as the scores were, so that a score equal to it is not above it.
Arrays suppress_in_own_dtype(const NDArray& boxes, const NDArray& scores, Suppression how) {
  if (scores.dtype() == DType::kFloat32)
    how.score_threshold = static_cast<float>(how.score_threshold);
  return suppress(boxes, scores, how, Precision({boxes, scores}).working());
}

NDArray non_max_suppression(const NDArray& boxes, const NDArray& scores, int64_t limit,
                            double overlap, std::optional<double> min_score) {
  return suppress_in_own_dtype(boxes, scores,
                               suppression(limit, overlap, min_score.value_or(-INFINITY)))[0];
}

Arrays soft_non_max_suppression(const NDArray& boxes, const NDArray& scores, int64_t limit,
                                double sigma, std::optional<double> min_score) {
  Suppression how = suppression(limit, 1, min_score.value_or(-INFINITY));
  how.sigma = sigma;
  if (!(how.sigma > 0)) fail(ErrorCode::kArgument, "expected a positive sigma, got ", sigma);
  return suppress_in_own_dtype(boxes, scores, how);
}

constexpr Op kOps[] = {
    {"image.nonMaxSuppression(boxes: array, scores: array, limit: int, *, iouThreshold: float = "
     "0.5, scoreThreshold: float?) -> indices: int32",
     "At most `limit` of the boxes [n, 4], best first, without those whose intersection over union "
     "with a better one is above the threshold.",
     bind<non_max_suppression>},
    {"image.softNonMaxSuppression(boxes: array, scores: array, limit: int, *, sigma: float = 0.5, "
     "scoreThreshold: float?) -> indices: int32, scores: scores",
     "Like nonMaxSuppression, but each overlap multiplies a score by exp(-IoU² / (2 sigma)).",
     bind<soft_non_max_suppression>, kNoGradient},
};

}  // namespace

std::span<const Op> box_ops() { return kOps; }

}  // namespace nd
