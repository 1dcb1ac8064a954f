#include <cmath>

#include "array/elements.h"
#include "core/error.h"
#include "kernels/value_range.h"
#include "ops/families.h"
#include "ops/nn/operands.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/index/gather.h"
#include "primitives/reduce/reduce.h"
#include "primitives/reduce/statistics.h"

namespace nd {
namespace {

/// Floats pass if they are whole, since a list arrives as float64.
NDArray as_classes(const NDArray& x, const char* role) {
  if (is_integer(x.dtype())) return x;
  if (x.has_data()) {
    for (double value : to_doubles(x)) {
      if (value == std::trunc(value) && std::fabs(value) <= 0x1p53) continue;
      fail(ErrorCode::kArgument, "expected class indices for ", role, " of shape ", x.shape(),
           ", got ", value);
    }
  }
  return astype(x, DType::kInt64);
}

bool are_scores(const NDArray& predictions, const NDArray& labels) {
  return predictions.ndim() > labels.ndim();
}

NDArray predicted_classes(const NDArray& predictions, const NDArray& labels) {
  const bool scores = are_scores(predictions, labels);
  // A single score would always win: [n, 1] beside [n] is a mistake.
  if (!shapes_agree(predictions.shape().first(predictions.ndim() - scores), labels.shape()) ||
      (scores && predictions.dim(-1) == 1)) {
    fail(ErrorCode::kShape, "expected predictions of the labels' shape ", labels.shape(),
         ", or with a further axis of 2 or more scores, got ", predictions.shape());
  }
  return scores ? argmax(predictions, -1) : as_classes(predictions, "predictions");
}

NDArray accuracy(const NDArray& predictions, const NDArray& given_labels) {
  const NDArray predicted = predicted_classes(predictions, given_labels);
  const NDArray labels = as_classes(given_labels, "labels");
  if (are_scores(predictions, labels)) as_indices_below(predictions.dim(-1), labels, "labels");
  return mean(equal(predicted, labels));
}

int64_t classes_seen(const NDArray& a, const NDArray& b) {
  if (!a.has_data() || !b.has_data()) return kUnknown;
  const double highest = std::max(kernels::value_range(a.strided()).highest,
                                  kernels::value_range(b.strided()).highest);
  return static_cast<int64_t>(std::clamp(highest + 1, 0.0, 0x1p62));
}

NDArray confusion_matrix(const NDArray& predictions, const NDArray& given_labels,
                         std::optional<int64_t> given_classes) {
  const NDArray predicted = predicted_classes(predictions, given_labels);
  const NDArray labels = as_classes(given_labels, "labels");
  const int64_t classes = given_classes                     ? *given_classes
                          : are_scores(predictions, labels) ? predictions.dim(-1)
                                                            : classes_seen(predicted, labels);
  const Shape shape{classes, classes};
  checked_element_count(shape);
  require_int32_count(labels.size());
  const NDArray rows = astype(as_indices_below(classes, labels, "labels"), DType::kInt64);
  const NDArray columns =
      astype(as_indices_below(classes, predicted, "predictions"), DType::kInt64);
  const NDArray cells = rows * integer_number(classes) + columns;
  const Selection selection{select_slices({element_count(shape)}, cells, 0).positions, 0, 2};
  return scatter_add(shape, selection, scalar(1, DType::kInt32));
}

constexpr Op kOps[] = {
    {"metrics.accuracy(predictions: array, labels: array) -> fraction: float64",
     "The fraction of labels predicted, by class indices or by scores along a further last axis.",
     bind<accuracy>},
    {"metrics.confusionMatrix(predictions: array, labels: array, *, numClasses: size?) "
     "-> counts: int32",
     "How often the class of each row was predicted as that of each column.",
     bind<confusion_matrix>},
};

}  // namespace

std::span<const Op> metric_ops() { return kOps; }

}  // namespace nd
