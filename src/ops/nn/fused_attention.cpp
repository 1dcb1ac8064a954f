#include "ops/nn/fused_attention.h"

#include "array/apply.h"
#include "array/elements.h"
#include "array/tape.h"
#include "kernels/elementwise/arithmetic.h"
#include "kernels/elementwise/bits.h"
#include "kernels/math/elementary.h"
#include "ops/checks.h"
#include "ops/reshaping.h"
#include "primitives/convert.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/index/sequence.h"
#include "primitives/linalg/matrices.h"
#include "primitives/shape/views.h"
#include "program/fused_attention.h"

namespace nd {

NDArray fused_attention(const Attention& attention, const Precision& precision,
                        const NDArray& query, const NDArray& key, const NDArray& value) {
  constexpr DType kFloat = DType::kFloat32;
  constexpr uint8_t kScores = kernels::ScoreStep::kScores;
  if (inferring() || context.wants_plain_steps || precision.working() != kFloat ||
      attention.softmax_dtype == DType::kFloat64 || query.size() == 0 ||
      !FusedAttention::suits(key.shape(), value.shape())) {
    return {};
  }
  for (const NDArray& x : {query, key, value, attention.mask, attention.sink}) {
    if (x && Tape::any_follows(x)) return {};
  }
  const bool groups = attention.groups_heads;
  const Shape leading = groups ? batch_of(query) : broadcast_shapes(batch_of(query), batch_of(key));
  if (!groups && broadcast_shapes(leading, batch_of(value)) != leading) return {};
  const Shape scores = leading + Shape{query.dim(-2), key.dim(-2)};
  require_broadcast_of("the mask", attention.mask, scores);

  FusedAttention fused{{
      .scale = static_cast<float>(attention.scale.value_or(default_attention_scale(query))),
      .blind = kernels::BlindQuery::kZeros,
      .has_sink = static_cast<bool>(attention.sink),
  }};
  if (attention.causal_offset) {
    fused.rule.causal_offset = *attention.causal_offset;
    fused.rule.window = std::min(fused.rule.window, attention.window.value_or(INT64_MAX));
  }
  Arrays inputs;
  const auto add_input = [&](const NDArray& x, const Shape& matrix) {
    const NDArray all = broadcast_to(x, leading + matrix);
    inputs.push_back(groups ? split_axis(all, 1, key.dim(1), "a number of key heads") : all);
  };
  add_input(precision.widen(query), query.shape().from(query.ndim() - 2));
  for (const NDArray& x : {precision.widen(key), precision.widen(value)}) {
    const Shape shape = batch_of(inputs[0]) + x.shape().from(x.ndim() - 2);
    inputs.push_back(broadcast_to(groups ? expand_dims(x, {2}) : x, shape));
  }
  const auto operand = [&](const NDArray& x) {
    add_input(x, scores.from(leading.size()));
    return static_cast<uint8_t>(inputs.size() - 4);
  };
  const auto add_step = [&](const kernels::Loops& loops, uint8_t second) {
    fused.rule.steps.push_back({loops[kFloat], {kScores, second, kScores}});
  };
  if (attention.softcap > 0) {
    const uint8_t cap = operand(scalar(attention.softcap, kFloat));
    add_step(kernels::kDivide, cap);
    add_step(kernels::kTanh, kScores);
    add_step(kernels::kMultiply, cap);
  }
  std::optional<uint8_t> hidden;
  const auto keep_only = [&](const NDArray& allowed) {
    if (!hidden) hidden = operand(scalar(-INFINITY, kFloat));
    fused.rule.steps.push_back({kernels::kWhere[kFloat], {operand(allowed), kScores, *hidden}});
  };
  if (const NDArray& mask = attention.mask) {
    is_float(mask.dtype()) ? add_step(kernels::kAdd, operand(precision.widen(mask)))
                           : keep_only(mask);
  }
  if (attention.key_counts) keep_only(less(iota(key.dim(-2), DType::kInt64), attention.key_counts));
  if (attention.sink) operand(astype(attention.sink, kFloat));
  return reshape(nd::apply(fused, inputs), leading + Shape{query.dim(-2), value.dim(-1)});
}

}  // namespace nd
