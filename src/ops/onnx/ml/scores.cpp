#include "ops/onnx/ml/scores.h"

#include <cmath>
#include <numbers>

#include "array/elements.h"
#include "ops/checks.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/elementwise/exponential.h"
#include "primitives/elementwise/selection.h"
#include "primitives/index/gather.h"
#include "primitives/nn/rows.h"
#include "primitives/reduce/reduce.h"
#include "primitives/shape/join.h"
#include "primitives/shape/views.h"

namespace nd::onnx {
namespace {

/// By Winitzki's approximation of erfinv, as in onnxruntime and in ONNX's reference evaluator.
NDArray probit(const NDArray& p) {
  constexpr double kShape = 0.147;
  const NDArray x = astype(p, DType::kFloat64) * 2 - 1;
  const NDArray logarithm = log1p(-square(x));
  const NDArray middle = logarithm / 2 + 2 / (std::numbers::pi * kShape);
  const NDArray size = sqrt((sqrt(square(middle) - logarithm / kShape) - middle) * 2);
  return astype(copysign(size, x), p.dtype());
}

}  // namespace

NDArray as_rows(const NDArray& x, DType dtype) {
  if (x.ndim() != 1) require_axes_of("X", x, 2, "[rows, features]");
  return astype(with_leading_axes(x, 2), dtype);
}

NDArray transformed(const NDArray& scores, PostTransform transform) {
  constexpr double kZero = 1e-7;
  if (transform == PostTransform::kNone) return scores;
  if (transform == PostTransform::kLogistic) return sigmoid(scores);
  if (transform == PostTransform::kProbit) return probit(scores);
  return softmax_rows(
      transform == PostTransform::kSoftmax
          ? scores
          : where(less_equal(abs(scores), number(kZero)), number(-INFINITY), scores),
      SoftmaxKind::kPlain);
}

NDArray with_first_class(const NDArray& scores, bool is_probability, PostTransform transform) {
  const double total = is_probability && transform != PostTransform::kLogistic ? 1 : 0;
  return concat({total - scores, scores}, 1);
}

Arrays classified(const NDArray& votes, const NDArray& labels, const NDArray& scores,
                  PostTransform transform) {
  require_shape_of("the class labels", labels, {votes.dim(1)});
  return {take(labels, argmax(votes, 1), 0), transformed(scores, transform)};
}

}  // namespace nd::onnx
