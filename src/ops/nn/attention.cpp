#include <cmath>

#include "array/elements.h"
#include "array/tape.h"
#include "core/error.h"
#include "ops/checks.h"
#include "ops/families.h"
#include "ops/nn/layers.h"
#include "ops/nn/operands.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/elementwise/selection.h"
#include "primitives/index/sequence.h"
#include "primitives/linalg/matmul.h"
#include "primitives/nn/rows.h"
#include "primitives/shape/views.h"

namespace nd {
namespace {

NDArray allow_only(const NDArray& allowed, const NDArray& scores) {
  return where(allowed, scores, number(-INFINITY));
}

NDArray attention(const NDArray& query, const NDArray& key, const NDArray& value,
                  const NDArray& mask, bool causal, std::optional<double> scale, double rate,
                  std::optional<bool> training, bool validate, RandomStream& stream) {
  if (query.ndim() < 2 || key.ndim() < 2 || value.ndim() < 2 ||
      !sizes_agree(query.dim(-1), key.dim(-1)) || !sizes_agree(key.dim(-2), value.dim(-2))) {
    fail(ErrorCode::kShape, "expected query [..., m, d], key [..., n, d] and value [..., n, e], ",
         "got ", query.shape(), ", ", key.shape(), " and ", value.shape());
  }
  if (mask && is_integer(mask.dtype())) {
    fail(ErrorCode::kDType, "expected a mask of bool, or of floats to add, got ", mask.dtype());
  }
  if (validate && mask && is_float(mask.dtype()) && !Tape::any_follows(mask) &&
      is_zeros_and_ones(mask)) {
    fail(ErrorCode::kArgument,
         "a float mask is added to the scores, so one of zeros and ones would ",
         "hide nothing: convert it with astype('bool')");
  }
  const Precision precision({query, key, value});
  const double factor = scale.value_or(1 / std::sqrt(static_cast<double>(query.dim(-1))));
  NDArray scores = matmul(precision.widen(query) * factor, swap_axes(precision.widen(key), -1, -2));
  require_broadcast_of("the mask", mask, scores.shape());
  if (mask) {
    scores = is_float(mask.dtype()) ? scores + precision.widen(mask) : allow_only(mask, scores);
  }
  if (causal) {
    const NDArray queries = expand_dims(iota(scores.dim(-2), DType::kUInt32), {1});
    scores = allow_only(less_equal(iota(scores.dim(-1), DType::kUInt32), queries), scores);
  }
  const NDArray weights =
      dropout(softmax_rows(scores, SoftmaxKind::kMasked), rate, training, stream);
  return precision.finish(matmul(weights, precision.widen(value)));
}

constexpr Op kOps[] = {
    {"nn.scaledDotProductAttention(query: array, key: array, value: array, *, mask: array?, "
     "causal: bool = false, scale: float?, dropout: float = 0, training: bool?, "
     "validate: bool = true, stream: stream) -> y: quotient(query, key, value)",
     "softmax(scale × query·keyᵀ)·value. A bool mask is true where a query may attend, and a float "
     "one is added; without validate, even one of zeros and ones. A query that may attend nowhere "
     "gives zeros.",
     bind<attention>},
};

}  // namespace

std::span<const Op> attention_ops() { return kOps; }

}  // namespace nd
