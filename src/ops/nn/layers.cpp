#include "ops/nn/layers.h"

#include "array/elements.h"
#include "array/mode.h"
#include "array/promotion.h"
#include "core/error.h"
#include "ops/checks.h"
#include "ops/families.h"
#include "ops/overflow.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/index/gather.h"
#include "primitives/linalg/matmul.h"
#include "primitives/nn/pointwise.h"
#include "primitives/random/counts.h"
#include "primitives/reduce/statistics.h"
#include "primitives/shape/views.h"

namespace nd {

NDArray linear(const NDArray& x, const NDArray& weights, const NDArray& bias) {
  if (x.ndim() == 0 || weights.ndim() != 2 || !sizes_agree(x.dim(-1), weights.dim(0))) {
    fail(ErrorCode::kShape, "expected x [..., in] and weights [in, out], got ", x.shape(), " and ",
         weights.shape());
  }
  require_shape_of("a bias", bias, {weights.dim(1)});
  if (x.ndim() > 2) {
    const Shape leading = x.shape().first(x.ndim() - 1);
    const NDArray y = linear(reshape(x, {element_count(leading), x.dim(-1)}), weights, bias);
    return reshape(y, leading + Shape{weights.dim(1)});
  }
  const DType dtype = result_dtype({x, weights, bias});
  const NDArray product = matmul(astype(x, widen_half(dtype)), weights);
  return astype(bias ? product + bias : product, dtype);
}

NDArray dropout(const NDArray& x, double rate, std::optional<bool> training, RandomStream& stream) {
  require_fraction("a dropout rate", rate);
  NDArray floats = astype(x, statistic_dtype(x.dtype()));
  if (rate == 0 || !training.value_or(RunMode::training().value_or(true))) return floats;
  const NDArray keep = bernoulli(x.shape(), number(1 - rate), DType::kBool, stream);
  return keep_scaled(floats, keep, 1 / (1 - rate));
}

namespace {

NDArray embedding(const NDArray& table, const NDArray& indices) {
  if (table.ndim() == 0) fail(ErrorCode::kShape, "expected a table [rows, ...], got a scalar");
  return take(table, as_indices_below(table.dim(0), indices, "indices"), 0);
}

constexpr Op kOps[] = {
    {"nn.linear(x: array, weights: array, bias: array?, *, overflow) -> y: promote(x, weights, "
     "bias)",
     "x [..., in] times weights [in, out], plus bias [out].", bind_checked<linear, kMatrixProducts>,
     0, "xw_plus_b"},
    {"nn.dropout(x: array, rate: float, *, training: bool?, stream: stream) -> y: quotient(x)",
     "In training, zeroes each element with probability rate and divides the others by 1 − rate.",
     bind<dropout>},
    {"nn.embedding(table: array, indices: indices) -> y: table",
     "The table's row for each index. A negative index is an error.", bind<embedding>, 0,
     "embedding_lookup"},
};

}  // namespace

std::span<const Op> layer_ops() { return kOps; }

}  // namespace nd
