#include "array/elements.h"
#include "core/error.h"
#include "ops/checks.h"
#include "ops/nn/operands.h"
#include "ops/onnx/families.h"
#include "ops/registry/call.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/elementwise/selection.h"
#include "primitives/index/gather.h"
#include "primitives/reduce/reduce.h"
#include "primitives/reduce/statistics.h"
#include "primitives/shape/views.h"

namespace nd::onnx {
namespace {

enum class Total : uint8_t { kNone, kSum, kMean };

NDArray negative_log_likelihood(const NDArray& log_probabilities, const NDArray& labels,
                                const NDArray& class_weights, std::optional<int64_t> ignore_index,
                                Total total) {
  Shape shape = log_probabilities.shape();
  const int64_t classes = shape[normalize_axis(1, shape.size())];
  shape.erase(1);
  require_shape_of("labels", labels, shape);
  require_shape_of("weights", class_weights, {classes});

  const Precision precision({log_probabilities});
  const NDArray counts = ignore_index ? not_equal(labels, integer_number(*ignore_index))
                                      : filled(shape, 1.0, DType::kBool);
  const NDArray indices = as_indices_below(classes, only_where(counts, labels), "labels");
  const NDArray picked = take_along_axis(log_probabilities, expand_dims(indices, {1}), 1);
  const NDArray weights =
      precision.widen(class_weights ? only_where(counts, take(class_weights, indices, 0)) : counts);
  // An ignored label reads class 0, which may hold an infinity.
  NDArray loss = only_where(counts, -precision.widen(squeeze(picked, {1}))) * weights;
  if (total != Total::kNone) loss = sum(loss);
  return precision.finish(total == Total::kMean ? loss / sum(weights) : loss);
}

Arrays softmax_cross_entropy(const NDArray& scores, const NDArray& labels,
                             const NDArray& class_weights, std::optional<int64_t> ignore_index,
                             Total total) {
  const Precision precision({scores});
  const NDArray logs = call("log_softmax", {precision.widen(scores), 1});
  return {
      precision.finish(negative_log_likelihood(logs, labels, class_weights, ignore_index, total)),
      precision.finish(logs)};
}

// The class weights are `indices` so that training leaves them alone.
constexpr Op kOps[] = {
    {"onnx.NegativeLogLikelihoodLoss(x: array, labels: indices, class_weights: indices?, *, "
     "ignore_index: int?, reduction: 'none'|'sum'|'mean' = 'mean') -> loss: quotient(x)",
     "", bind<negative_log_likelihood>, kAnySizes},
    {"onnx.SoftmaxCrossEntropyLoss(x: array, labels: indices, class_weights: indices?, *, "
     "ignore_index: int?, reduction: 'none'|'sum'|'mean' = 'mean') -> loss: quotient(x), "
     "log_prob: quotient(x)",
     "", bind<softmax_cross_entropy>, kAnySizes},
};

}  // namespace

std::span<const Op> loss_ops() { return kOps; }

}  // namespace nd::onnx
