#include <algorithm>
#include <cmath>

#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"
#include "ops/checks.h"
#include "ops/families.h"
#include "ops/metrics/classes.h"
#include "ops/metrics/roc.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/elementwise/logic.h"
#include "primitives/elementwise/selection.h"
#include "primitives/index/gather.h"
#include "primitives/one_hot.h"
#include "primitives/reduce/reduce.h"
#include "primitives/reduce/statistics.h"
#include "primitives/shape/views.h"

namespace nd {
namespace {

using namespace metrics;

NDArray accuracy(const NDArray& predictions, const NDArray& given_labels,
                 std::optional<bool> one_hot) {
  const auto [predicted, labels, count] = Classes(predictions, given_labels, one_hot);
  if (count) {
    as_indices_below(*count, labels, "labels");
    as_indices_below(*count, predicted, "predictions");
  }
  return mean(equal(predicted, labels));
}

NDArray confusion_matrix(const NDArray& predictions, const NDArray& given_labels,
                         std::optional<int64_t> given_classes, std::optional<bool> one_hot) {
  const Classes given(predictions, given_labels, one_hot);
  const auto& [predicted, labels, count] = given;
  const int64_t classes = given.count_or(given_classes);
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

enum class Average : uint8_t { kMacro, kMicro, kWeighted, kNone };

/// Which classes a result speaks of, and how it joins their scores.
struct Averaging {
  /// Unless told otherwise, of two classes only class 1 counts, as in ND4J and scikit-learn.
  std::optional<int64_t> sole_class(int64_t classes, bool is_binary) const {
    if (!positive) return !average && is_binary ? std::optional(classes - 1) : std::nullopt;
    if (average) fail(ErrorCode::kArgument, "give average or positiveClass, not both");
    as_indices_below(classes, integer_number(*positive), "positiveClass");
    return positive;
  }

  /// The result during inference.
  NDArray type(int64_t classes) const {
    return NDArray::without_data(DType::kFloat64,
                                 average == Average::kNone ? Shape{classes} : Shape{});
  }

  std::optional<Average> average;
  std::optional<int64_t> positive;
};

void require_examples(const NDArray& labels) {
  if (labels.size() != 0) return;
  fail(ErrorCode::kShape, "expected at least one example, got labels of shape ", labels.shape());
}

/// A value whose weight is 0 may be anything.
NDArray weighted_mean(const NDArray& values, const NDArray& weights) {
  return sum(only_where(weights, values) * weights) / sum(weights);
}

NDArray vector_of(const std::vector<double>& values) {
  NDArray x = NDArray::empty(DType::kFloat64, {static_cast<int64_t>(values.size())});
  std::ranges::copy(values, x.data<double>());
  return x;
}

enum class Score : uint8_t { kPrecision, kRecall, kF1 };

NDArray score_classes(Score score, const Classes& given, Averaging averaging,
                      std::optional<double> zero_division, std::optional<int64_t> given_classes) {
  require_examples(given.labels);
  int64_t classes = given.count_or(given_classes);
  if (classes == kUnknown) return averaging.type(classes);
  // Indices that are all 0 still stand for two classes.
  if (!given_classes && !given.count) classes = std::max<int64_t>(classes, 2);
  const std::optional<int64_t> sole = averaging.sole_class(classes, classes == 2);
  const auto tally = [&](const NDArray& indices, const char* role, const NDArray& counts) {
    const Selection cells = select_slices({classes}, as_indices_below(classes, indices, role), 0);
    const NDArray each = scatter_add({classes}, cells, astype(counts, DType::kFloat64));
    return averaging.average == Average::kMicro ? sum(each) : each;
  };
  const NDArray one = scalar(1, DType::kFloat64);
  const NDArray actual = tally(given.labels, "labels", one);
  const NDArray predicted = tally(given.predicted, "predictions", one);
  const NDArray hits = tally(given.labels, "labels", equal(given.predicted, given.labels));
  const NDArray total = score == Score::kPrecision ? predicted
                        : score == Score::kRecall  ? actual
                                                   : (predicted + actual) / 2;
  NDArray scores = where(total, hits / total, scalar(zero_division.value_or(0), DType::kFloat64));
  if (sole) return take(scores, integer_number(*sole), 0);
  if (averaging.average == Average::kNone) return scores;
  if (averaging.average == Average::kWeighted)
    return weighted_mean(scores, except_where(isnan(scores), actual));
  // ND4J leaves a class out unless it has the score; for F1, both a precision and a recall.
  const NDArray counted = zero_division         ? except_where(isnan(scores), predicted + actual)
                          : score == Score::kF1 ? predicted * actual
                                                : total;
  // If none is left, no prediction was right.
  return where(any(counted), weighted_mean(scores, sign(counted)), max(scores));
}

template <Score kScore>
NDArray class_score(const NDArray& predictions, const NDArray& labels,
                    std::optional<Average> average, std::optional<int64_t> positive,
                    std::optional<double> zero_division, std::optional<int64_t> classes,
                    std::optional<bool> one_hot) {
  return score_classes(kScore, {predictions, labels, one_hot}, {average, positive}, zero_division,
                       classes);
}

/// Scores with a last axis of columns, and 1 wherever a column's class is the true one.
struct Columns {
  Columns(const NDArray& predictions, const NDArray& labels) : scores(predictions) {
    const bool are_indices = predictions.ndim() == labels.ndim() + 1;
    if (predictions.ndim() == 0 || (are_indices && predictions.dim(-1) == 1) ||
        !shapes_agree(predictions.shape().first(predictions.ndim() - are_indices),
                      labels.shape())) {
      fail(ErrorCode::kShape, "expected predictions of the labels' shape ", labels.shape(),
           ", or with a further axis of 2 or more scores, got ", predictions.shape());
    }
    require_examples(labels);
    refuse_nan(predictions, "scores", "predictions");
    actual = as_indices_below(are_indices ? predictions.dim(-1) : 2, as_classes(labels, "labels"),
                              "labels");
    if (are_indices) {
      actual = mark_indices(actual, predictions.dim(-1), labels.ndim(), scalar(1, DType::kBool),
                            scalar(0, DType::kBool), false);
    } else if (labels.ndim() == 1) {
      scores = expand_dims(scores, {1});
      actual = expand_dims(actual, {1});
    }
    count = scores.dim(-1);
    if (!has_data()) return;
    const bool are_classes = is_one_hot(actual);
    if (!are_classes && count > 1 && actual.ndim() > 2) {
      fail(ErrorCode::kShape, "labels of shape ", labels.shape(),
           " are not one-hot rows: reshape them and the scores to [n], or to [n, columns]");
    }
    is_binary = count == 1 || (count == 2 && are_classes);
  }

  bool has_data() const { return scores.has_data() && actual.has_data() && !inferring(); }
  RocCurve curve(int64_t column) const {
    const size_t axis = scores.ndim() - 1;
    return {narrow(scores, axis, column, 1), narrow(actual, axis, column, 1)};
  }

  /// A lone column scores class 1.
  std::optional<int64_t> sole_column(Averaging averaging) const {
    if (count == 1 && averaging.positive) {
      fail(ErrorCode::kArgument, "positiveClass chooses among columns of scores, and there is one");
    }
    return averaging.sole_class(count, is_binary);
  }

  NDArray scores;
  NDArray actual;
  int64_t count;
  bool is_binary = false;
};

Arrays roc_curve(const NDArray& predictions, const NDArray& labels,
                 std::optional<int64_t> positive) {
  const Columns columns(predictions, labels);
  if (!columns.has_data()) {
    const NDArray type = NDArray::without_data(DType::kFloat64, {kUnknown});
    return {type, type, type};
  }
  const std::optional<int64_t> sole = columns.sole_column({{}, positive});
  if (!sole) fail(ErrorCode::kArgument, "there are ", columns.count, " curves: give positiveClass");
  const RocCurve curve = columns.curve(*sole);
  const auto rates = [](const std::vector<double>& counts) {
    return vector_of(counts) / counts.back();
  };
  return {rates(curve.false_positives), rates(curve.true_positives), vector_of(curve.thresholds)};
}

NDArray roc_auc(const NDArray& predictions, const NDArray& labels, std::optional<Average> average,
                std::optional<int64_t> positive) {
  const Columns columns(predictions, labels);
  const Averaging averaging{average, positive};
  if (!columns.has_data()) return averaging.type(columns.count);
  const std::optional<int64_t> sole = columns.sole_column(averaging);
  if (sole || average == Average::kMicro) {
    const RocCurve curve = sole ? columns.curve(*sole) : RocCurve(columns.scores, columns.actual);
    return scalar(curve.area(), DType::kFloat64);
  }
  std::vector<double> areas;
  std::vector<double> weights;
  for (int64_t column = 0; column < columns.count; ++column) {
    const RocCurve curve = columns.curve(column);
    areas.push_back(curve.area());
    weights.push_back(average == Average::kWeighted ? curve.true_positives.back() : 1);
  }
  return average == Average::kNone ? vector_of(areas)
                                   : weighted_mean(vector_of(areas), vector_of(weights));
}

enum class ColumnAverage : uint8_t { kMacro, kWeighted, kNone };

NDArray r2(const NDArray& predictions, const NDArray& labels, ColumnAverage average) {
  if (labels.ndim() != 1) require_axes_of("labels", labels, 2, "[n] or [n, columns]");
  require_shape_of("predictions", predictions, labels.shape());
  require_examples(labels);
  verify({logical_or(isnan(predictions), isnan(labels))}, [](ArraySpan is_nan) {
    if (to_doubles(any(is_nan[0]))[0] != 0)
      fail(ErrorCode::kArgument, "expected numbers for predictions and labels, got NaN");
  });
  const auto columns = [](const NDArray& x) {
    return astype(x.ndim() == 1 ? expand_dims(x, {1}) : x, DType::kFloat64);
  };
  const NDArray y = columns(labels);
  // Without the shift, rounding would give a constant column a variance.
  const NDArray spread = variance(y - narrow(y, 0, 0, 1), Dims{0});
  NDArray scores = 1 - mean(square(y - columns(predictions)), Dims{0}) / spread;
  if (average == ColumnAverage::kNone) return scores;
  return average == ColumnAverage::kMacro ? mean(scores) : weighted_mean(scores, spread);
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
    {"metrics.precision(predictions: array, labels: array, *, "
     "average: 'macro'|'micro'|'weighted'|'none'?, positiveClass: int?, "
     "zeroDivision: float?, numClasses: size?, oneHot: bool?) -> score: float64",
     "Of the examples predicted as a class, the fraction that have it.",
     bind<class_score<Score::kPrecision>>},
    {"metrics.recall(predictions: array, labels: array, *, "
     "average: 'macro'|'micro'|'weighted'|'none'?, positiveClass: int?, "
     "zeroDivision: float?, numClasses: size?, oneHot: bool?) -> score: float64",
     "Of the examples that have a class, the fraction predicted as it.",
     bind<class_score<Score::kRecall>>},
    {"metrics.f1(predictions: array, labels: array, *, "
     "average: 'macro'|'micro'|'weighted'|'none'?, positiveClass: int?, "
     "zeroDivision: float?, numClasses: size?, oneHot: bool?) -> score: float64",
     "The harmonic mean of precision and recall.", bind<class_score<Score::kF1>>},
    {"metrics.rocCurve(predictions: array, labels: array, *, positiveClass: int?) "
     "-> falsePositiveRates: float64, truePositiveRates: float64, thresholds: float64",
     "The ROC curve: a point for each distinct score, from the highest down, after (0, 0).",
     bind<roc_curve>},
    {"metrics.rocAuc(predictions: array, labels: array, *, "
     "average: 'macro'|'micro'|'weighted'|'none'?, positiveClass: int?) -> area: float64",
     "The area under the ROC curve. Each column of scores is judged against the rest.",
     bind<roc_auc>},
    {"metrics.r2(predictions: array, labels: array, *, average: 'macro'|'weighted'|'none' = "
     "'macro') "
     "-> score: float64",
     "The coefficient of determination, R², of each column.", bind<r2>},
};

}  // namespace

std::span<const Op> metric_ops() { return kOps; }

}  // namespace nd
