#include "ops/nn/attention.h"

#include <cmath>

#include "array/apply.h"
#include "array/elements.h"
#include "array/promotion.h"
#include "array/tape.h"
#include "core/error.h"
#include "ops/checks.h"
#include "ops/families.h"
#include "ops/nn/fused_attention.h"
#include "ops/nn/layers.h"
#include "ops/reshaping.h"
#include "ops/sizes.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/elementwise/logic.h"
#include "primitives/elementwise/selection.h"
#include "primitives/elementwise/trigonometric.h"
#include "primitives/index/sequence.h"
#include "primitives/linalg/matmul.h"
#include "primitives/nn/rows.h"
#include "primitives/shape/join.h"
#include "primitives/shape/views.h"

namespace nd {

double default_attention_scale(const NDArray& query) {
  return 1 / std::sqrt(static_cast<double>(query.dim(-1)));
}

NDArray grouped_product(const NDArray& a, const NDArray& b) {
  const NDArray runs = split_axis(a, 1, known_size(b.dim(1)), "a number of key heads");
  // The rows of a run's heads stack into one product.
  const Shape stacked{a.dim(0), b.dim(1), multiply_sizes(runs.dim(2), a.dim(2)), a.dim(3)};
  return reshape(matmul(reshape(runs, stacked), b), a.shape().first(3) + Shape{b.dim(3)});
}

NDArray allow_only(const NDArray& allowed, const NDArray& scores) {
  return where(allowed, scores, number(-INFINITY));
}

NDArray Attention::visible(int64_t m, int64_t n) const {
  NDArray seen = key_counts ? less(iota(n, DType::kInt64), key_counts) : key_counts;
  // A lone query that comes after all the keys sees them all.
  if (!causal_offset || (!window && n != kUnknown && *causal_offset >= n - 1)) return seen;
  const NDArray keys = iota(n, DType::kInt32);
  const auto edge = [&](int64_t offset) {
    return expand_dims(sequence(integer_number(offset), integer_number(1), m, DType::kInt32), {1});
  };
  const auto restrict_to = [&](const NDArray& allowed) {
    seen = seen ? logical_and(seen, allowed) : allowed;
  };
  restrict_to(less_equal(keys, edge(*causal_offset)));
  if (window && n != kUnknown && m != kUnknown && *window < *causal_offset + m) {
    restrict_to(greater(keys, edge(*causal_offset - *window)));
  }
  return seen;
}

Attention::Result Attention::operator()(const Precision& precision, const NDArray& query,
                                        const NDArray& key, const NDArray& value) const {
  Result result{.key = past_key ? concat({past_key, key}, -2) : key,
                .value = past_value ? concat({past_value, value}, -2) : value};
  const NDArray y = fused_attention(*this, precision, query, result.key, result.value);
  if (!y || kept) {
    Attention plain = *this;
    plain.past_key = plain.past_value = {};
    result = plain(precision, query, result.key, result.value, [](const NDArray& x) { return x; });
  }
  if (y) result.y = y;
  return result;
}

Attention::Result Attention::operator()(const Precision& precision, const NDArray& query,
                                        const NDArray& key, const NDArray& value,
                                        FunctionRef<NDArray(const NDArray&)> drop) const {
  const auto product = [&](const NDArray& a, const NDArray& b) {
    return groups_heads ? grouped_product(a, b) : matmul(a, b);
  };
  Result result{.key = past_key ? concat({past_key, key}, -2) : key,
                .value = past_value ? concat({past_value, value}, -2) : value};
  NDArray scores = product(precision.widen(query) * scale.value_or(default_attention_scale(query)),
                           swap_axes(precision.widen(result.key), -1, -2));
  const auto reach = [&](Stage stage) {
    if (stage == kept) result.scores = scores;
  };
  reach(Stage::kProduct);
  if (softcap > 0) scores = tanh(scores / softcap) * softcap;
  reach(Stage::kCapped);

  require_broadcast_of("the mask", mask, scores.shape());
  if (mask) {
    scores = is_float(mask.dtype()) ? scores + precision.widen(mask) : allow_only(mask, scores);
  }
  if (const NDArray seen = visible(scores.dim(-2), scores.dim(-1))) {
    scores = allow_only(seen, scores);
  }
  reach(Stage::kMasked);

  scores = astype(scores, widen_half(promote(scores.dtype(), softmax_dtype)));
  const size_t last = scores.ndim() - 1;
  const int64_t keys = scores.dim(-1);
  if (sink) {
    const Shape column = scores.shape().first(last) + Shape{1};
    scores = concat({scores, broadcast_to(astype(sink, scores.dtype()), column)}, -1);
  }
  scores = precision.widen(softmax_rows(scores, SoftmaxKind::kMasked));
  if (sink) scores = split_into(scores, last, {keys, 1})[0];
  reach(Stage::kWeights);
  result.y = product(drop(scores), precision.widen(result.value));
  return result;
}

namespace {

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
  if (validate && mask && is_float(mask.dtype()) && !Tape::any_follows(mask)) {
    verify({mask}, [](ArraySpan masks) {
      if (!is_zeros_and_ones(masks[0])) return;
      fail(ErrorCode::kArgument,
           "a float mask is added to the scores, so one of zeros and ones would ",
           "hide nothing: convert it with astype('bool')");
    });
  }
  const Precision precision({query, key, value});
  const Attention attend{
      .scale = scale, .mask = mask, .causal_offset = causal ? std::optional(0) : std::nullopt};
  const auto drop = [&](const NDArray& weights) {
    return dropout(weights, rate, training, stream);
  };
  return precision.finish((rate == 0 ? attend(precision, query, key, value)
                                     : attend(precision, query, key, value, drop))
                              .y);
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
