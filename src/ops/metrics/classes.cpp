#include "ops/metrics/classes.h"

#include <algorithm>
#include <cmath>

#include "array/elements.h"
#include "core/error.h"
#include "kernels/value_range.h"
#include "ops/nn/operands.h"
#include "primitives/convert.h"
#include "primitives/reduce/reduce.h"

namespace nd::metrics {
namespace {

bool has_class_axis(const NDArray& x) { return x.ndim() > 0 && x.dim(-1) != 0 && x.dim(-1) != 1; }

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
  refuse_nan(scores, "scores", "predictions");
  return argmax(scores, -1);
}

}  // namespace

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

void refuse_nan(const NDArray& x, const char* expected, const char* role) {
  if (!x.has_data()) return;
  if (std::ranges::none_of(to_doubles(x), [](double value) { return std::isnan(value); })) return;
  fail(ErrorCode::kArgument, "expected ", expected, " for ", role, " of shape ", x.shape(),
       ", got NaN");
}

Classes::Classes(const NDArray& predictions, const NDArray& given_labels,
                 std::optional<bool> one_hot) {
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

int64_t Classes::count_or(std::optional<int64_t> given) const {
  if (given || count) return given ? *given : *count;
  if (!predicted.has_data() || !labels.has_data()) return kUnknown;
  const double highest = std::max(kernels::value_range(predicted.strided()).highest,
                                  kernels::value_range(labels.strided()).highest);
  return static_cast<int64_t>(std::clamp(highest + 1, 0.0, 0x1p62));
}

}  // namespace nd::metrics
