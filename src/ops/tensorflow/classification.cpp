// The ops that rank scores for classes, or judge them against labels.
#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"
#include "ops/checks.h"
#include "ops/nn/operands.h"
#include "ops/registry/call.h"
#include "ops/tensorflow/families.h"
#include "ops/tensorflow/gradient_rules.h"
#include "primitives/convert.h"
#include "primitives/custom_gradient.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/elementwise/logic.h"
#include "primitives/elementwise/selection.h"
#include "primitives/index/gather.h"
#include "primitives/nn/rows.h"
#include "primitives/one_hot.h"
#include "primitives/reduce/reduce.h"
#include "primitives/shape/slice.h"
#include "primitives/shape/views.h"

namespace nd::tensorflow {
namespace {

/// Of the logits, the labels and backprop. TensorFlow takes backprop for the gradient even where
/// the labels do not sum to 1.
NDArray loss_gradient(const Backward& b) {
  if (b.index() == 2) return {};
  return expand_dims(b.grad(), {-1}) *
         (b.index() == 0 ? b.input(2) : -softmax_rows(b.input(0), SoftmaxKind::kLog));
}

NDArray tied_gradient(const Backward& b) {
  const NDArray tied = equal(b.input(), b.output());
  return tied * (b.grad() / sum_in(b.grad().dtype(), tied, Dims{-1}, true));
}

constexpr Traits kTiedTraits{"nth_element"};
constexpr Mark kTied{kTiedTraits, tied_gradient};
constexpr Traits kLossTraits{"softmax_cross_entropy", Coupling::kRows};
constexpr Mark kLoss{kLossTraits, loss_gradient};

Arrays loss_and_backprop(const NDArray& logits, const NDArray& labels, const NDArray& wanted,
                         const Precision& precision) {
  const NDArray backprop = softmax_rows(logits, SoftmaxKind::kPlain) - wanted;
  const NDArray loss = cross_entropy_rows(stop_gradient(logits), stop_gradient(labels));
  return {precision.finish(with_rule(kLoss, {logits, labels, backprop}, loss)),
          precision.finish(backprop)};
}

Arrays cross_entropy(const NDArray& features, const NDArray& labels) {
  const Precision precision({features});
  const Shape shape = broadcast_shapes(features.shape(), labels.shape());
  const NDArray logits = broadcast_to(precision.widen(features), shape);
  require_axes_of("features", logits, 2, "[batch, classes]");
  const NDArray wanted = broadcast_to(precision.widen(labels), shape);
  return loss_and_backprop(logits, wanted, wanted, precision);
}

Arrays sparse_cross_entropy(const NDArray& features, const NDArray& labels) {
  require_axes_of("features", features, 2, "[batch, classes]");
  require_shape_of("labels", labels, {features.dim(0)});
  const Precision precision({features});
  const NDArray classes = as_indices_below(features.dim(1), labels, "labels");
  const NDArray wanted = mark_indices(classes, features.dim(1), 1, scalar(1, precision.working()),
                                      scalar(0, precision.working()), false);
  return loss_and_backprop(precision.widen(features), classes, wanted, precision);
}

/// Ties count as in. A target out of range, or a row that is not finite, gives false.
NDArray in_top_k(const NDArray& predictions, const NDArray& targets, const NDArray& k) {
  require_axes_of("predictions", predictions, 2, "[batch, classes]");
  require_shape_of("targets", targets, {predictions.dim(0)});
  require_shape_of("k", k, {});
  if (inferring() || predictions.size() == 0) return filled(targets.shape(), 0.0, DType::kBool);
  const NDArray classes = clip(targets, integer_number(0), integer_number(predictions.dim(1) - 1));
  const NDArray score = take_along_axis(predictions, expand_dims(classes, {1}), 1);
  const NDArray ahead = sum_in(DType::kInt32, greater(predictions, score), Dims{1}, false);
  return logical_and(less(ahead, k),
                     logical_and(equal(classes, targets), all(isfinite(predictions), Dims{1})));
}

Arrays top_k(const NDArray& x, int64_t k, bool /*sorted*/, DType index_dtype) {
  const Arrays best = call_many("top_k", {x, k});
  return {best[0], astype(best[1], index_dtype)};
}

/// Tied elements share the gradient equally.
NDArray nth_element(const NDArray& x, int64_t n, bool reverse) {
  const size_t axis = normalize_axis(-1, x.ndim());
  if (n < 0 || n >= x.dim(-1)) {
    fail(ErrorCode::kArgument, "expected n from 0 to ", x.dim(-1) - 1, ", got ", n);
  }
  const NDArray first = call("top_k", {stop_gradient(x), n + 1}, {{"largest", reverse}});
  return squeeze(with_rule(kTied, {x}, narrow(first, axis, n, 1)), {-1});
}

NDArray infer_nth_element(const NDArray& x) {
  return NDArray::without_data(x.dtype(), x.shape().first(normalize_axis(-1, x.ndim())));
}

constexpr Op kOps[] = {
    {"tf.SoftmaxCrossEntropyWithLogits(features: array, labels: array) -> loss: features, "
     "backprop: features",
     "", bind<cross_entropy>, kAnySizes, "softmax_cross_entropy"},
    {"tf.SparseSoftmaxCrossEntropyWithLogits(features: array, labels: array) -> loss: features, "
     "backprop: features",
     "", bind<sparse_cross_entropy>, kAnySizes, "sparse_softmax_cross_entropy"},
    {"tf.InTopK(predictions: array, targets: array, k: array) -> precision: bool", "",
     bind<in_top_k>, kAnySizes},
    {"tf.TopK(input: array, k: size, *, sorted: bool = true, index_type: dtype = int32) "
     "-> values: input, indices: index_type",
     "Always sorted.", bind<top_k>, kAnySizes, "top_k"},
    {"tf.NthElement(input: array, n: size, *, reverse: bool = false) -> values: input", "",
     bind_with_infer<nth_element, infer_nth_element>, kAnySizes},
};

}  // namespace

std::span<const Op> classification_ops() { return kOps; }

}  // namespace nd::tensorflow
