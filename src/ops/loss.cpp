#include <cmath>

#include "array/elements.h"
#include "core/error.h"
#include "core/function_ref.h"
#include "ops/checks.h"
#include "ops/families.h"
#include "ops/nn/operands.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/elementwise/exponential.h"
#include "primitives/elementwise/logic.h"
#include "primitives/elementwise/selection.h"
#include "primitives/elementwise/special.h"
#include "primitives/nn/pointwise.h"
#include "primitives/nn/rows.h"
#include "primitives/reduce/reduce.h"
#include "primitives/reduce/statistics.h"
#include "primitives/shape/views.h"

namespace nd {
namespace {

enum class Total : uint8_t { kMean, kSum, kNone };

NDArray is_zero(const NDArray& x) { return equal(x, number(0)); }

NDArray reduce_losses(const NDArray& losses, Total total, const NDArray& given_weights,
                      const Precision& precision) {
  require_broadcast_of("weights", given_weights, losses.shape());
  const NDArray weights = precision.widen(given_weights);
  const NDArray weighted = weights ? losses * weights : losses;
  if (total == Total::kNone) return precision.finish(weighted);
  if (total == Total::kSum) return precision.finish(sum(weighted));
  if (!weights) return precision.finish(mean(losses));
  const NDArray weight = sum(broadcast_to(weights, weighted.shape()));
  return precision.finish(sum(weighted) / where(is_zero(weight), number(1), weight));
}

/// Checks and converts the targets, and reduces what `losses_of` makes of the two.
NDArray compare(const NDArray& predictions, const NDArray& targets, Total total,
                const NDArray& weights,
                FunctionRef<NDArray(const NDArray& x, const NDArray& t)> losses_of) {
  require_shape_of("targets", targets, predictions.shape());
  const Precision precision({predictions});
  return reduce_losses(losses_of(precision.widen(predictions), precision.widen(targets)), total,
                       weights, precision);
}

NDArray mean_squared_error(const NDArray& predictions, const NDArray& targets, Total total,
                           const NDArray& weights) {
  return compare(predictions, targets, total, weights,
                 [](const NDArray& x, const NDArray& t) { return square(x - t); });
}

NDArray mean_absolute_error(const NDArray& predictions, const NDArray& targets, Total total,
                            const NDArray& weights) {
  return compare(predictions, targets, total, weights,
                 [](const NDArray& x, const NDArray& t) { return abs(x - t); });
}

NDArray huber(const NDArray& predictions, const NDArray& targets, double delta, Total total,
              const NDArray& weights) {
  if (!(delta > 0)) fail(ErrorCode::kArgument, "expected a positive delta, got ", delta);
  return compare(predictions, targets, total, weights, [&](const NDArray& x, const NDArray& t) {
    const NDArray error = x - t;
    const NDArray slope = clip(error, number(-delta), number(delta));
    return slope * (error - slope * 0.5);
  });
}

NDArray classes_last(const NDArray& x, int64_t axis) {
  return normalize_axis(axis, x.ndim()) + 1 == x.ndim() ? x : move_axis(x, axis, -1);
}

NDArray softmax_cross_entropy(const NDArray& logits, const NDArray& targets, int64_t axis,
                              double smoothing, Total total, const NDArray& weights) {
  require_fraction("labelSmoothing", smoothing);
  return compare(logits, targets, total, weights, [&](const NDArray& x, const NDArray& t) {
    const NDArray rows = classes_last(x, axis);
    const auto classes = static_cast<double>(rows.dim(-1));
    const NDArray smoothed = smoothing == 0 ? t : t * (1 - smoothing) + smoothing / classes;
    return cross_entropy_rows(rows, classes_last(smoothed, axis));
  });
}

NDArray sparse_softmax_cross_entropy(const NDArray& logits, const NDArray& labels, int64_t axis,
                                     Total total, const NDArray& weights) {
  const Precision precision({logits});
  const NDArray rows = classes_last(precision.widen(logits), axis);
  require_shape_of("labels", labels, rows.shape().first(rows.ndim() - 1));
  const NDArray losses = cross_entropy_rows(rows, as_indices_below(rows.dim(-1), labels, "labels"));
  return reduce_losses(losses, total, weights, precision);
}

NDArray binary_cross_entropy(const NDArray& logits, const NDArray& targets, Total total,
                             const NDArray& weights) {
  return compare(logits, targets, total, weights,
                 [](const NDArray& x, const NDArray& t) { return sigmoid_cross_entropy(x, t); });
}

NDArray poisson_loss(const NDArray& predictions, const NDArray& targets, bool log_input, bool full,
                     Total total, const NDArray& weights) {
  return compare(predictions, targets, total, weights, [&](const NDArray& x, const NDArray& t) {
    // A count of 0 at a rate of 0 is certain: 0 log 0 counts as 0.
    const NDArray certain = logical_and(is_zero(t), equal(x, number(log_input ? -INFINITY : 0)));
    const NDArray safe = where(certain, number(1), x);
    const NDArray losses = log_input ? exp(x) - t * safe : x - t * log(safe);
    return full ? losses + lgamma(t + 1) : losses;
  });
}

#define ND_REDUCTION "reduction: 'mean'|'sum'|'none' = 'mean', weights: array?"

constexpr Op kOps[] = {
    {"loss.meanSquaredError(predictions: array, targets: array, *, " ND_REDUCTION ") "
     "-> loss: quotient(predictions)",
     "The squared difference.", bind<mean_squared_error>},
    {"loss.meanAbsoluteError(predictions: array, targets: array, *, " ND_REDUCTION ") "
     "-> loss: quotient(predictions)",
     "The absolute difference.", bind<mean_absolute_error>},
    {"loss.huber(predictions: array, targets: array, *, delta: float = 1, " ND_REDUCTION ") "
     "-> loss: quotient(predictions)",
     "Half the squared difference up to delta, and linear beyond.", bind<huber>},
    {"loss.softmaxCrossEntropy(logits: array, targets: array, *, axis: int = -1, "
     "labelSmoothing: float = 0, " ND_REDUCTION ") -> loss: quotient(logits)",
     "−sum(targets × logSoftmax(logits)) along the axis of classes.", bind<softmax_cross_entropy>},
    {"loss.sparseSoftmaxCrossEntropy(logits: array, labels: indices, *, "
     "axis: int = -1, " ND_REDUCTION ") -> loss: quotient(logits)",
     "−logSoftmax(logits) at each label's class. A label out of range is an error.",
     bind<sparse_softmax_cross_entropy>},
    {"loss.sigmoidCrossEntropy(logits: array, targets: array, *, " ND_REDUCTION ") "
     "-> loss: quotient(logits)",
     "The binary cross-entropy of sigmoid(logits), without overflow.", bind<binary_cross_entropy>},
    {"loss.poisson(predictions: array, targets: array, *, logInput: bool = true, "
     "full: bool = false, " ND_REDUCTION ") -> loss: quotient(predictions)",
     "rate − targets × log(rate), from log(rate), or from the rate if logInput is false. With "
     "full, plus log(targets!), which makes it the negative log-likelihood.",
     bind<poisson_loss>, 0, "=poisson_loss"},
};

}  // namespace

std::span<const Op> loss_ops() { return kOps; }

}  // namespace nd
