#include <algorithm>
#include <cmath>

#include "array/elements.h"
#include "core/error.h"
#include "kernels/value_range.h"
#include "ops/checks.h"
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

bool has_class_axis(const NDArray& x) { return x.ndim() > 0 && x.dim(-1) != 0 && x.dim(-1) != 1; }

/// Whether each row is known to hold one 1, and otherwise zeros.
bool is_one_hot(const NDArray& labels) {
  if (!labels.has_data() || !has_class_axis(labels)) return false;
  const std::vector<double> values = to_doubles(labels);
  const auto width = static_cast<ptrdiff_t>(labels.dim(-1));
  for (auto row = values.begin(); row != values.end(); row += width) {
    if (std::count(row, row + width, 0.0) != width - 1 || std::count(row, row + width, 1.0) != 1) {
      return false;
    }
  }
  return true;
}

/// Predictions and labels of one shape may be rows of classes, or maps of class indices.
bool seem_one_hot(const NDArray& predictions, const NDArray& labels) {
  if (labels.ndim() < 2 || labels.ndim() < predictions.ndim()) return false;
  if (labels.ndim() > predictions.ndim()) return has_class_axis(labels);
  if (!is_one_hot(labels) || labels.size() == 0) return false;
  const bool is_mask = is_zeros_and_ones(predictions) && !is_one_hot(predictions);
  if (is_float(predictions.dtype()) && !is_mask) return true;
  fail(ErrorCode::kArgument, "labels of shape ", labels.shape(),
       " could be one-hot rows or class indices: give oneHot as true or false");
}

NDArray classes_of_one_hot(const NDArray& labels) {
  if (labels.has_data() && !is_one_hot(labels)) {
    fail(ErrorCode::kArgument, "expected one-hot labels of shape ", labels.shape(),
         " to have one 1 in each row, and otherwise zeros");
  }
  return argmax(labels, -1);
}

NDArray best_classes(const NDArray& scores) {
  // argmax would take a NaN for the highest score.
  if (scores.has_data() &&
      std::ranges::any_of(to_doubles(scores), [](double score) { return std::isnan(score); })) {
    fail(ErrorCode::kArgument, "expected scores for predictions of shape ", scores.shape(),
         ", got NaN");
  }
  return argmax(scores, -1);
}

/// Predictions and labels as class indices of one shape.
struct Classes {
  Classes(const NDArray& predictions, const NDArray& given_labels, std::optional<bool> one_hot) {
    const bool are_rows = one_hot ? *one_hot : seem_one_hot(predictions, given_labels);
    labels = are_rows ? classes_of_one_hot(given_labels) : given_labels;
    const bool scores = predictions.ndim() > labels.ndim();
    // A single score would always win: [n, 1] beside [n] is a mistake.
    if (!shapes_agree(predictions.shape().first(predictions.ndim() - scores), labels.shape()) ||
        (scores && (predictions.dim(-1) == 1 ||
                    (are_rows && !sizes_agree(predictions.dim(-1), given_labels.dim(-1)))))) {
      fail(ErrorCode::kShape, "expected predictions of the labels' shape ", given_labels.shape(),
           are_rows ? ", or without its last axis" : ", or with a further axis of 2 or more scores",
           ", got ", predictions.shape());
    }
    predicted = scores ? best_classes(predictions) : as_classes(predictions, "predictions");
    labels = as_classes(labels, "labels");
    if (scores || are_rows) count = (scores ? predictions : given_labels).dim(-1);
  }

  NDArray predicted;
  NDArray labels;
  std::optional<int64_t> count;  // if an axis tells it
};

NDArray accuracy(const NDArray& predictions, const NDArray& given_labels,
                 std::optional<bool> one_hot) {
  const auto [predicted, labels, count] = Classes(predictions, given_labels, one_hot);
  if (count) {
    as_indices_below(*count, labels, "labels");
    as_indices_below(*count, predicted, "predictions");
  }
  return mean(equal(predicted, labels));
}

int64_t classes_seen(const NDArray& a, const NDArray& b) {
  if (!a.has_data() || !b.has_data()) return kUnknown;
  const double highest = std::max(kernels::value_range(a.strided()).highest,
                                  kernels::value_range(b.strided()).highest);
  return static_cast<int64_t>(std::clamp(highest + 1, 0.0, 0x1p62));
}

NDArray confusion_matrix(const NDArray& predictions, const NDArray& given_labels,
                         std::optional<int64_t> given_classes, std::optional<bool> one_hot) {
  const auto [predicted, labels, count] = Classes(predictions, given_labels, one_hot);
  const int64_t classes = given_classes ? *given_classes
                          : count       ? *count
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
    {"metrics.accuracy(predictions: array, labels: array, *, oneHot: bool?) -> fraction: float64",
     "The fraction of labels predicted, by class indices or by scores along a further last axis. "
     "Labels are class indices or one-hot rows.",
     bind<accuracy>},
    {"metrics.confusionMatrix(predictions: array, labels: array, *, numClasses: size?, oneHot: "
     "bool?) "
     "-> counts: int32",
     "How often the class of each row was predicted as that of each column.",
     bind<confusion_matrix>},
};

}  // namespace

std::span<const Op> metric_ops() { return kOps; }

}  // namespace nd
