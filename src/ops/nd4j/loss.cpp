#include <cmath>
#include <numbers>

#include "array/apply.h"
#include "array/elements.h"
#include "ops/checks.h"
#include "ops/nd4j/choice.h"
#include "ops/nd4j/row.h"
#include "ops/nn/ctc.h"
#include "ops/nn/operands.h"
#include "ops/registry/call.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/elementwise/exponential.h"
#include "primitives/elementwise/selection.h"
#include "primitives/nn/pointwise.h"
#include "primitives/nn/rows.h"
#include "primitives/reduce/reduce.h"
#include "primitives/reduce/statistics.h"
#include "primitives/shape/views.h"

namespace nd::nd4j {
namespace {

enum class Total : uint8_t { kNone, kSum, kMeanByWeight, kMeanByCount };

/// The unweighted losses of predictions x for labels t.
using Losses = NDArray (*)(OpCall& call, const NDArray& x, const NDArray& t);

/// The weights are one number, or have the losses' rank.
NDArray weights_for(const NDArray& losses, const NDArray& weights) {
  if (weights.size() == 1) return reshape(weights, {});
  if (weights.size() == kUnknown && weights.ndim() != losses.ndim()) throw ShapeNotKnown{};
  require_rank_of("weights that are not one number", weights, losses.ndim());
  require_broadcast_of("weights", weights, losses.shape());
  return weights;
}

/// The inputs are predictions, weights and labels. A mean over no weight is 0.
[[gnu::noinline]] NDArray reduce_losses(OpCall& call, Losses losses_of, const NDArray& given) {
  const auto total = choice<Total>("a reduction", call.i(0), 4);
  const Precision precision({call[0]});
  require_shape_of("labels", call[2], call[0].shape());
  const NDArray losses = losses_of(call, precision.widen(call[0]), precision.widen(call[2]));
  const NDArray weights = weights_for(losses, precision.widen(given));
  const NDArray weighted = losses * weights;
  if (total == Total::kNone) return precision.finish(weighted);
  if (total == Total::kSum) return precision.finish(sum(weighted));
  const NDArray shares = total == Total::kMeanByWeight ? weights : not_equal(weights, number(0));
  const NDArray divisor = sum(broadcast_to(precision.widen(shares), weighted.shape()));
  return precision.finish(only_where(divisor, sum(weighted) / where(divisor, divisor, number(1))));
}

template <Losses kLosses>
NDArray reduced(OpCall& call) {
  return reduce_losses(call, kLosses, call[1]);
}

NDArray absolute_error(OpCall&, const NDArray& x, const NDArray& t) { return abs(x - t); }
NDArray squared_error(OpCall&, const NDArray& x, const NDArray& t) { return square(x - t); }

/// The labels are 0 and 1.
NDArray hinge(OpCall&, const NDArray& x, const NDArray& t) { return relu(1 - (t * 2 - 1) * x); }

NDArray huber(OpCall& call, const NDArray& x, const NDArray& t) {
  return nd::call("huber", {x, t}, {{"delta", call.t(0)}, {"reduction", "none"}});
}

NDArray log_loss(OpCall& call, const NDArray& x, const NDArray& t) {
  const double epsilon = call.t(0);
  return (t - 1) * log((1 + epsilon) - x) - t * log(x + epsilon);
}

/// With iArgs[1] it adds Stirling's approximation of log(t!), or 0 for a count of 0.
NDArray log_poisson(OpCall& call, const NDArray& x, const NDArray& t) {
  NDArray losses = exp(x) - t * x;
  if (call.i(1, 0) == 0) return losses;
  const NDArray count = where(t, t, number(1));
  return losses +
         only_where(t, count * log(count) - count + log(count * (2 * std::numbers::pi)) * 0.5);
}

NDArray cosine_distance(OpCall& call, const NDArray& x, const NDArray& t) {
  return 1 - sum(x * t, Dims{call.i(1)}, true);
}

/// Twice the mean, over the pairs of an example's elements, of the squared difference of their
/// errors. That is four times the errors' sample variance.
NDArray pairwise_error(OpCall&, const NDArray& x, const NDArray& t) {
  require_min_rank_of("predictions", x, 2);
  const NDArray errors = x - t;
  const bool has_pairs = element_count(errors.shape().from(1)) != 1;
  return variance(errors, Dims::iota(errors.ndim()).from(1), has_pairs ? 1 : 0, true) * 4;
}

NDArray smoothed(OpCall& call, const NDArray& t, int64_t classes) {
  const double smoothing = call.t(0);
  return smoothing == 0 ? t : t * (1 - smoothing) + smoothing / static_cast<double>(classes);
}

NDArray binary_cross_entropy(OpCall& call, const NDArray& x, const NDArray& t) {
  return sigmoid_cross_entropy(x, smoothed(call, t, 2));
}

/// The classes are last, but ND4J smooths by the size of axis 1. A matrix gives a column.
NDArray softmax_cross_entropy(OpCall& call, const NDArray& x, const NDArray& t) {
  const NDArray rows = with_leading_axes(x, 2);
  const NDArray losses =
      cross_entropy_rows(rows, smoothed(call, with_leading_axes(t, 2), rows.dim(1)));
  return losses.ndim() == 1 ? expand_dims(losses, {1}) : losses;
}

/// A vector of weights stands for a column.
NDArray reduced_cross_entropy(OpCall& call) {
  const bool is_column = call[0].ndim() == 2 && call[1].ndim() == 1;
  return reduce_losses(call, softmax_cross_entropy,
                       is_column ? expand_dims(call[1], {1}) : call[1]);
}

NDArray sparse_cross_entropy(OpCall& call) {
  call.gives({statistic_dtype(call.dtype_of(1))});
  return nd::call("sparse_softmax_cross_entropy", {call[1], call[0]}, {{"reduction", "none"}});
}

NDArray half_squared_norm(const NDArray& x) {
  const Precision precision({x});
  return precision.finish(sum(square(precision.widen(x))) * 0.5);
}

/// The inputs are labels, log-probabilities, and the lengths of each. iArgs[0] is the blank.
NDArray ctc(OpCall& call) {
  call.gives({statistic_dtype(call.dtype_of(1))});
  return ctc_loss(call[1], call[3], call[0], call[2], call.i(0));
}

constexpr Row kRows[] = {
    {"absolute_difference_loss", reduced<absolute_error>, kFloats},
    {"cosine_distance_loss", reduced<cosine_distance>, kFloats},
    {"hinge_loss", reduced<hinge>, kFloats},
    {"huber_loss", reduced<huber>, kFloats},
    {"log_loss", reduced<log_loss>, kFloats},
    {"log_poisson_loss", reduced<log_poisson>, kFloats},
    {"mean_pairwssqerr_loss", reduced<pairwise_error>, kFloats},
    {"mean_sqerr_loss", reduced<squared_error>, kFloats},
    {"sigm_cross_entropy_loss", reduced<binary_cross_entropy>, kFloats},
    {"softmax_cross_entropy_loss", reduced_cross_entropy, kFloats},
    {"sparse_softmax_cross_entropy_loss_with_logits", sparse_cross_entropy},
    {"l2_loss", half_squared_norm, kFloats},
    {"ctc_loss", ctc},
};

}  // namespace

Rows loss_rows() { return kRows; }

}  // namespace nd::nd4j
