// Linear models, support vector machines and trees.
#include "array/elements.h"
#include "core/error.h"
#include "ops/checks.h"
#include "ops/onnx/families.h"
#include "ops/onnx/ml/scores.h"
#include "ops/registry/required.h"
#include "ops/sizes.h"
#include "primitives/classical/coupling.h"
#include "primitives/classical/forest.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/elementwise/exponential.h"
#include "primitives/elementwise/logic.h"
#include "primitives/elementwise/selection.h"
#include "primitives/elementwise/trigonometric.h"
#include "primitives/index/gather.h"
#include "primitives/linalg/matmul.h"
#include "primitives/reduce/reduce.h"
#include "primitives/shape/join.h"
#include "primitives/shape/views.h"

namespace nd::onnx {
namespace {

enum class Kernel : uint8_t { kLinear, kPolynomial, kRadial, kSigmoid };

/// An attribute is a flat list, whatever it stands for.
NDArray matrix_of(const char* role, const NDArray& list, int64_t rows) {
  if (!list || known_size(rows) <= 0 || known_size(list.size()) % rows != 0) {
    fail(ErrorCode::kShape, "expected ", role, " to fill ", rows, " rows, got ",
         list ? list.size() : 0, " values");
  }
  return reshape(list, {rows, list.size() / rows});
}

/// The product of each row of x with each of the other's.
NDArray products(const NDArray& x, const NDArray& rows) {
  require_shape_of("X", x, {x.dim(0), rows.dim(1)});
  return matmul(x, swap_axes(rows, 0, 1));
}

NDArray linear(const NDArray& x, const NDArray& coefficients, const NDArray& intercepts,
               int64_t count) {
  const NDArray y = products(as_rows(x), matrix_of("coefficients", coefficients, count));
  require_shape_of("intercepts", intercepts, {count});
  return intercepts ? y + intercepts : y;
}

PostTransform transform_in(const Arguments& arguments) {
  return required<PostTransform>(arguments, "post_transform");
}

/// The importer gives text labels as their indices.
NDArray labels_in(const Arguments& arguments) {
  const std::optional<NDArray> indices = arguments.named<NDArray>("classlabels_strings");
  return indices ? *indices : required<NDArray>(arguments, "classlabels_ints");
}

NDArray linear_regressor(const NDArray& x, const NDArray& coefficients, const NDArray& intercepts,
                         int64_t targets, const Arguments& rest) {
  return transformed(linear(x, coefficients, intercepts, targets), transform_in(rest));
}

Arrays linear_classifier(const NDArray& x, const NDArray& coefficients, const NDArray& intercepts,
                         const Arguments& rest) {
  const NDArray labels = labels_in(rest);
  const PostTransform transform = transform_in(rest);
  const NDArray y = linear(x, coefficients, intercepts, (intercepts ? intercepts : labels).size());
  if (y.dim(1) != 1 || labels.size() != 2) return classified(y, labels, y, transform);
  return classified(with_first_class(y, false, transform), labels,
                    with_first_class(y, true, transform), transform);
}

/// The kernel of each row with each support vector.
NDArray similarities(const NDArray& input, int64_t count, const Arguments& arguments) {
  const NDArray x = as_rows(input);
  const NDArray vectors =
      matrix_of("support_vectors", required<NDArray>(arguments, "support_vectors"), count);
  const Kernel kernel = required<Kernel>(arguments, "kernel_type");
  if (kernel == Kernel::kLinear) return products(x, vectors);
  const auto settings = required<std::vector<double>>(arguments, "kernel_params");
  if (settings.size() != 3) fail(ErrorCode::kShape, "expected 3 values for kernel_params");
  const double gamma = settings[0];
  if (kernel == Kernel::kRadial) {
    // The terms of a squared distance cancel, which in float32 would leave few digits.
    const NDArray a = astype(x, DType::kFloat64);
    const NDArray b = astype(vectors, DType::kFloat64);
    const NDArray closeness =
        products(a, b) * 2 - sum(square(a), Dims{1}, true) - sum(square(b), Dims{1});
    return exp(astype(closeness * gamma, DType::kFloat32));
  }
  const NDArray y = products(x, vectors) * gamma + settings[1];
  return kernel == Kernel::kSigmoid ? tanh(y) : pow(y, number(settings[2]));
}

NDArray svm_regressor(const NDArray& x, const NDArray& coefficients, const NDArray& rho,
                      int64_t count, bool one_class, const Arguments& rest) {
  NDArray y = linear(count == 0 ? x : similarities(x, count, rest), coefficients, rho, 1);
  if (one_class) y = astype(greater(y, number(0)), DType::kFloat32) * 2 - 1;
  return transformed(y, transform_in(rest));
}

/// Each class meets each other one. Its side of that contest has a place in a table of one row for
/// each class, which leaves out the diagonal.
struct Contests {
  explicit Contests(int64_t classes) {
    Dims firsts;
    Dims seconds;
    Dims sides = Dims::filled(classes * (classes - 1), 0);
    for (int64_t i = 0; i < classes; ++i) {
      for (int64_t j = i + 1; j < classes; ++j) {
        const int64_t pair = std::ssize(firsts);
        firsts.push_back(i * (classes - 1) + j - 1);
        seconds.push_back(j * (classes - 1) + i);
        sides[firsts.back()] = pair;
        sides[seconds.back()] = pair + std::ssize(sides) / 2;
      }
    }
    first = int64_vector(firsts);
    second = int64_vector(seconds);
    table = reshape(int64_vector(sides), {classes, classes - 1});
  }

  /// The places of the two sides of each pair.
  NDArray first;
  NDArray second;
  /// For each place, its index among all the first sides and then all the second.
  NDArray table;
};

Arrays svm_classifier(const NDArray& x, const NDArray& coefficients, const NDArray& rho,
                      const std::optional<Dims>& counts, const NDArray& slopes,
                      const NDArray& offsets, const Arguments& rest) {
  constexpr double kLeastProbability = 1e-7;
  const NDArray labels = labels_in(rest);
  const PostTransform transform = transform_in(rest);
  const int64_t classes = known_size(labels.size());
  int64_t total = 0;
  for (int64_t count : counts.value_or(Dims())) {
    require_count("vectors_per_class", count);
    total = add_sizes(total, count);
  }
  if (!counts || total == 0) {
    require_shape_of("rho", rho, {1});
    const NDArray y = linear(x, coefficients, {}, classes) + rho;
    return classified(y, labels, y, transform);
  }
  const NDArray weights = matrix_of("coefficients", coefficients, classes - 1);
  require_shape_of("coefficients", weights, {std::ssize(*counts) - 1, total});
  require_shape_of("rho", rho, {classes * (classes - 1) / 2});
  Arrays parts = split_into(similarities(x, total, rest), 1, *counts);
  const Arrays own_weights = split_into(weights, 1, *counts);
  for (size_t i = 0; i < parts.size(); ++i) parts[i] = products(parts[i], own_weights[i]);
  const NDArray sides = concat(parts, 1);
  const Contests contests(classes);
  NDArray y = take(sides, contests.first, 1) + take(sides, contests.second, 1) + rho;
  const NDArray wins = greater(y, number(0));
  const NDArray votes = sum(take(concat({wins, logical_not(wins)}, 1), contests.table, 1), Dims{2});
  if (slopes) {
    require_shape_of("prob_a", slopes, rho.shape());
    require_shape_of("prob_b", required<NDArray>(rest, "prob_b"), rho.shape());
    const NDArray pairs = sigmoid(-(y * slopes + offsets));
    y = couple_pairs(clip(pairs, number(kLeastProbability), number(1 - kLeastProbability)),
                     classes);
  } else if (classes == 2) {
    y = with_first_class(y, false, transform);
  }
  return classified(votes, labels, y, transform);
}

NDArray forest(const NDArray& x, const NDArray& nodes, const NDArray& roots, const NDArray& columns,
               const NDArray& targets, const NDArray& weights, const NDArray& thresholds,
               const NDArray& base, int64_t leaf_count, int64_t target_count, Aggregate aggregate,
               PostTransform transform, std::optional<DType> dtype) {
  const NDArray rows =
      thresholds ? ranks_among(thresholds, as_rows(x, DType::kFloat64)) : as_rows(x);
  NDArray y = score_forest(
      rows, {nodes, roots, columns, targets, weights, leaf_count, target_count}, aggregate);
  if (aggregate == Aggregate::kAverage) y = y / static_cast<double>(roots.size());
  if (aggregate > Aggregate::kSum) y = except_where(isnan(y), y);
  require_shape_of("base_values", base, {target_count});
  return astype(transformed(base ? y + base : y, transform), dtype.value_or(x.dtype()));
}

Arrays classify(const NDArray& scores, const NDArray& labels, bool is_probability,
                PostTransform transform) {
  NDArray y = as_rows(scores);
  if (y.dim(1) == 1 && labels.size() == 2) y = with_first_class(y, is_probability, transform);
  return classified(y, labels, y, transform);
}

/// What is left of a ZipMap.
NDArray labelled_columns(const NDArray& scores, int64_t count) {
  NDArray y = as_rows(scores);
  require_shape_of("a score for each label", y, {y.dim(0), count});
  return identity(y);
}

#define ND_POST_TRANSFORM \
  "post_transform: 'NONE'|'SOFTMAX'|'LOGISTIC'|'SOFTMAX_ZERO'|'PROBIT' = 'NONE'"
#define ND_KERNEL                                                                      \
  "support_vectors: array?, kernel_type: 'LINEAR'|'POLY'|'RBF'|'SIGMOID' = 'LINEAR', " \
  "kernel_params: floats?, "
#define ND_CLASSES "classlabels_ints: array?, classlabels_strings: array?) -> Y: int64, Z: float32"

constexpr Op kOps[] = {
    {"onnx.ai.onnx.ml.LinearRegressor(X: array, *, coefficients: array, intercepts: array?, "
     "targets: int = 1, " ND_POST_TRANSFORM ") -> Y: float32",
     "", bind<linear_regressor>, kAnySizes},
    {"onnx.ai.onnx.ml.LinearClassifier(X: array, *, coefficients: array, intercepts: array?, "
     "multi_class: int = 0, " ND_POST_TRANSFORM ", " ND_CLASSES,
     "", bind<linear_classifier>, kAnySizes},
    {"onnx.ai.onnx.ml.SVMRegressor(X: array, *, coefficients: array, rho: array, "
     "n_supports: int = 0, one_class: bool = false, " ND_KERNEL ND_POST_TRANSFORM ") -> Y: float32",
     "", bind<svm_regressor>, kAnySizes},
    {"onnx.ai.onnx.ml.SVMClassifier(X: array, *, coefficients: array, rho: array, "
     "vectors_per_class: ints?, prob_a: array?, prob_b: array?, " ND_KERNEL ND_POST_TRANSFORM
     ", " ND_CLASSES,
     "", bind<svm_classifier>, kAnySizes},
    {"onnx._Forest(x: array, nodes: array, roots: array, columns: array, targets: array, "
     "weights: array, thresholds: array?, base_values: array?, leaf_count: int, "
     "target_count: int, aggregate: 'AVERAGE'|'SUM'|'MIN'|'MAX', " ND_POST_TRANSFORM
     ", dtype: dtype?) -> scores: dtype|x",
     "", bind<forest>, kAnySizes},
    {"onnx._Classify(scores: array, labels: array, is_probability: bool, " ND_POST_TRANSFORM
     ") -> Y: labels, Z: float32",
     "", bind<classify>, kAnySizes},
    {"onnx._Columns(scores: array, count: int) -> Z: float32", "", bind<labelled_columns>,
     kAnySizes},
};

}  // namespace

std::span<const Op> model_ops() { return kOps; }

}  // namespace nd::onnx
