#include "ops/nn/attention.h"

#include <cmath>

#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"
#include "ops/checks.h"
#include "ops/nn/operands.h"
#include "ops/nn/rotary.h"
#include "ops/onnx/families.h"
#include "ops/onnx/heads.h"
#include "ops/reshaping.h"
#include "ops/sizes.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/exponential.h"
#include "primitives/linalg/matmul.h"
#include "primitives/nn/pointwise.h"
#include "primitives/shape/join.h"
#include "primitives/shape/pad.h"
#include "primitives/shape/views.h"

namespace nd::onnx {
namespace {

/// A mask as floats to add. One that is too short forbids the rest of the keys. Before opset 24,
/// one column broadcasts instead.
NDArray as_bias(const NDArray& mask, int64_t keys, DType dtype, int64_t opset) {
  if (!mask) return mask;
  NDArray bias =
      mask.dtype() == DType::kBool ? allow_only(mask, scalar(0, dtype)) : astype(mask, dtype);
  if (mask.ndim() == 0 || (opset < 24 && mask.dim(-1) == 1)) return bias;
  if (keys == kUnknown || mask.dim(-1) == kUnknown) return {};  // it has no bearing on shapes
  Dims widths = Dims::filled(2 * mask.ndim(), 0);
  widths.back() = keys - mask.dim(-1);
  return widths.back() > 0 ? pad(bias, widths, PadMode::kConstant, number(-INFINITY)) : bias;
}

Arrays attention(const NDArray& given_query, const NDArray& given_key, const NDArray& given_value,
                 const NDArray& mask, const NDArray& past_key, const NDArray& past_value,
                 const NDArray& lengths, std::optional<int64_t> query_heads,
                 std::optional<int64_t> key_heads, std::optional<double> scale, double softcap,
                 bool causal, DType softmax_dtype, int64_t shown_stage, int64_t opset) {
  if (shown_stage < 0 || shown_stage > 3) {
    fail(ErrorCode::kArgument, "expected a qk_matmul_output_mode from 0 to 3, got ", shown_stage);
  }
  const NDArray query = by_head("Q", given_query, query_heads);
  const NDArray key = by_head("K", given_key, key_heads);
  const NDArray value = by_head("V", given_value, key_heads);
  const int64_t past = checked_past_length(query, key, value, past_key, past_value);
  require_shape_of("nonpad_kv_seqlen", lengths, {query.dim(0)});

  const Precision precision({query, key, value});
  const Attention attend{
      .scale = scale,
      .softcap = softcap,
      .mask = as_bias(mask, add_sizes(past, key.dim(2)), precision.working(), opset),
      .past_key = past_key,
      .past_value = past_value,
      .causal_offset = causal ? std::optional(past) : std::nullopt,
      .key_counts = lengths ? along_axis(lengths, 0, 4) : lengths,
      .softmax_dtype = softmax_dtype,
      .groups_heads = true,
      .kept = static_cast<Attention::Stage>(shown_stage)};
  const Attention::Result result = attend(precision, query, key, value);
  return {in_layout_of(given_query, result.y), result.key, result.value,
          astype(result.scores, query.dtype())};
}

NDArray rotary_embedding(const NDArray& given, const NDArray& cos_cache, const NDArray& sin_cache,
                         const NDArray& positions, std::optional<int64_t> heads, int64_t rotated,
                         bool interleaved) {
  const Precision precision({given});
  const NDArray x = by_head("X", precision.widen(given), heads);
  const int64_t size = known_size(x.dim(3));
  if (rotated == 0) rotated = size;
  if (rotated < 0 || rotated > size || rotated % 2 != 0) {
    fail(ErrorCode::kArgument, "expected an even rotary_embedding_dim of at most ", size, ", got ",
         rotated);
  }
  const auto angles = [&](const NDArray& cache) {
    const NDArray rows = at_positions(cache, positions);
    require_shape_of("angles", rows, {kUnknown, kUnknown, rotated / 2});
    return expand_dims(rows, {1});
  };
  return in_layout_of(given, rotate_pairs(x, angles(cos_cache), angles(sin_cache), interleaved));
}

/// A bit for the gate, and one for the delta rule.
enum class UpdateRule : uint8_t { kLinear, kGated, kDelta, kGatedDelta };

/// `chunk_size` is a hint that changes no result.
Arrays linear_attention(const NDArray& given_query, const NDArray& given_key,
                        const NDArray& given_value, const NDArray& past, const NDArray& given_decay,
                        const NDArray& given_rate, int64_t query_heads, int64_t heads, double scale,
                        UpdateRule rule, int64_t /*chunk_size*/) {
  if (static_cast<UpdateRule>((given_decay ? 1 : 0) | (given_rate ? 2 : 0)) != rule) {
    fail(ErrorCode::kArgument,
         "expected decay with just the gated update rules, and beta with just the delta rules");
  }
  const Precision precision({given_query, past});
  const auto unpack = [&](const char* role, const NDArray& x, int64_t count) {
    require_shape_of(role, x, {given_query.dim(0), given_query.dim(1), kUnknown});
    return x ? by_head(role, precision.widen(x), count) : x;
  };
  require_axes_of("query", given_query, 3, "[batch, length, hidden]");
  const NDArray query = unpack("query", given_query, query_heads);
  const NDArray key = unpack("key", given_key, heads);
  const NDArray value = unpack("value", given_value, heads);
  const NDArray decay = unpack("decay", given_decay, heads);
  require_axes_of("beta", given_rate, 3, "[batch, length, heads or 1]");
  const NDArray rate =
      given_rate ? unpack("beta", given_rate, known_size(given_rate.dim(2))) : given_rate;
  require_shape_of("keys", key, key.shape().first(3) + Shape{query.dim(3)});
  require_broadcast_of("decay", decay, key.shape());
  require_broadcast_of("beta", rate, key.shape().first(3) + Shape{1});
  const Shape state_shape{key.dim(0), heads, key.dim(3), value.dim(3)};
  require_shape_of("a past_state", past, state_shape);

  NDArray state = past ? precision.widen(past) : filled(state_shape, 0.0, precision.working());
  NDArray y;
  if (inferring() || key.size() == 0) {
    y = grouped_product(query, state);
  } else {
    const Dims ones = Dims::filled(checked_pieces(key.dim(2)), 1);
    const auto steps = [&](const NDArray& x) { return x ? split_into(x, 2, ones) : Arrays(); };
    const Arrays keys = steps(key);
    const Arrays values = steps(value);
    const Arrays gates = steps(decay ? exp(decay) : decay);
    const Arrays rates = steps(rate);
    Arrays reads = steps(query);
    for (size_t t = 0; t < reads.size(); ++t) {
      if (decay) state = state * swap_axes(gates[t], 2, 3);
      const NDArray written = rate ? rates[t] * (values[t] - matmul(keys[t], state)) : values[t];
      state = scale_and_offset(swap_axes(keys[t], 2, 3), written, state);
      reads[t] = grouped_product(reads[t], state);
    }
    y = concat(reads, 2);
  }
  return {in_layout_of(given_query, y * (scale == 0 ? default_attention_scale(query) : scale)),
          astype(state, (past ? past : given_query).dtype())};
}

constexpr Op kOps[] = {
    {"onnx.Attention(Q: array, K: array, V: array, fixed attn_mask: array?, past_key: array?, "
     "past_value: array?, nonpad_kv_seqlen: indices?, *, q_num_heads: int?, kv_num_heads: int?, "
     "scale: float?, softcap: float = 0, is_causal: bool = false, "
     "softmax_precision: dtype = float32, qk_matmul_output_mode: int = 0, opset: int) -> Y: Q, "
     "present_key: K, present_value: V, qk_matmul_output: Q",
     "A query that may attend nowhere gives zeros.", bind<attention>, kAnySizes,
     "scaled_dot_product_attention"},
    {"onnx.RotaryEmbedding(x: array, fixed cos_cache: array, fixed sin_cache: array, "
     "position_ids: indices?, *, num_heads: int?, rotary_embedding_dim: int = 0, "
     "interleaved: bool = false) -> y: x",
     "", bind<rotary_embedding>, kAnySizes, "rotary_embedding"},
    {"onnx.LinearAttention(query: array, key: array, value: array, past_state: array?, "
     "decay: array?, beta: array?, *, q_num_heads: int, kv_num_heads: int, scale: float = 0, "
     "update_rule: 'linear'|'gated'|'delta'|'gated_delta' = 'gated_delta', chunk_size: int = 64) "
     "-> y: query, present_state: past_state|query",
     "", bind<linear_attention>, kAnySizes},
};

}  // namespace

std::span<const Op> attention_ops() { return kOps; }

}  // namespace nd::onnx
