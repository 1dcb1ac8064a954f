// MultiHeadAttention, and Attention, which also projects its input.
#include <cmath>
#include <limits>

#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"
#include "ops/checks.h"
#include "ops/nn/attention.h"
#include "ops/nn/layers.h"
#include "ops/nn/rotary.h"
#include "ops/onnx/families.h"
#include "ops/onnx/heads.h"
#include "ops/registry/required.h"
#include "ops/sizes.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/elementwise/exponential.h"
#include "primitives/elementwise/logic.h"
#include "primitives/elementwise/selection.h"
#include "primitives/elementwise/trigonometric.h"
#include "primitives/index/sequence.h"
#include "primitives/shape/join.h"
#include "primitives/shape/views.h"

namespace nd::onnx {
namespace {

/// Where a mask lets a query attend, to broadcast against [batch, heads, queries, keys]; or null.
/// A vector has each example's end, and if it is twice as long, then each one's start.
NDArray allowed_by(const NDArray& mask, int64_t batch, int64_t queries, int64_t keys) {
  if (!mask || mask.shape().contains(kUnknown) || batch == kUnknown) return {};
  if (mask.ndim() > 3) fail(ErrorCode::kUnsupported, "a mask of four axes is not supported");
  if (mask.ndim() == 2 && mask.dim(1) == 1) return {};  // it treats all keys alike
  if (mask.ndim() > 1) {
    require_shape_of("a mask", mask,
                     mask.ndim() == 2 ? Shape{batch, keys} : Shape{batch, queries, keys});
    return expand_dims(greater(mask, number(0)), mask.ndim() == 2 ? Dims{1, 2} : Dims{1});
  }
  // The longest form goes on with offsets that only packed layouts need.
  const bool has_starts = mask.size() == 2 * batch;
  require_shape_of("a mask", mask,
                   {has_starts || mask.size() == 3 * batch + 2 ? mask.size() : batch});
  const auto bounds = [&](int64_t first) {
    return expand_dims(narrow(mask, 0, first, batch), {1, 2, 3});
  };
  const NDArray places = iota(keys, DType::kInt32);
  const NDArray before_end = less(places, bounds(0));
  return has_starts ? logical_and(before_end, greater_equal(places, bounds(batch))) : before_end;
}

/// Each is by head. The last two may be null.
struct Operands {
  NDArray query;
  NDArray key;
  NDArray value;
  NDArray past_key;
  NDArray past_value;
};

/// Turns whole heads, or their first features, by GPT-NeoX's angles.
NDArray rotated(const NDArray& x, int64_t first_position, int64_t features) {
  if (features == 0) features = known_size(x.dim(3));
  if (features < 0 || features % 2 != 0 || features > known_size(x.dim(3))) {
    fail(ErrorCode::kArgument, "expected an even rotary_embedding_dim of at most ", x.dim(3),
         ", got ", features);
  }
  const NDArray rates = exp(iota(features / 2, DType::kFloat64) *
                            (-2 * std::log(1e4) / static_cast<double>(features)));
  const NDArray positions = iota(x.dim(2), DType::kFloat64) + static_cast<double>(first_position);
  const NDArray angles = expand_dims(positions, {1}) * rates;
  return rotate_pairs(x, astype(cos(angles), x.dtype()), astype(sin(angles), x.dtype()), false);
}

/// The output, the present key and value, and the scores if wanted, all of the dtype. With a
/// past_sequence_length, the past is a buffer of which only that much is in use.
Arrays attend(const Arguments& arguments, Operands x, const NDArray& mask, DType dtype,
              bool gives_scores) {
  const int64_t room = checked_past_length(x.query, x.key, x.value, x.past_key, x.past_value);
  require_shape_of("keys", x.key, {kUnknown, x.query.dim(1), kUnknown, kUnknown});
  const std::optional<int64_t> used = arguments.named<int64_t>("past_sequence_length");
  const int64_t past = used.value_or(room);
  const int64_t keys = add_sizes(past, x.key.dim(2));
  if (used &&
      (!x.past_key || (keys != kUnknown && room != kUnknown && (past < 0 || keys > room)))) {
    fail(ErrorCode::kArgument,
         "expected a past with room for new keys after the past_sequence_length");
  }
  const auto part_of = [&](const NDArray& buffer, size_t part) {
    return split_into(buffer, 2, {past, x.key.dim(2), inferring() ? kUnknown : room - keys})[part];
  };
  if (arguments.flag("do_rotary")) {
    const int64_t features = required<int64_t>(arguments, "rotary_embedding_dim");
    x.query = rotated(x.query, past, features);
    x.key = rotated(x.key, past, features);
  }

  const Precision precision({x.query, x.key, x.value});
  Attention attention{
      .mask = precision.widen(arguments.named<NDArray>("attention_bias").value_or(NDArray())),
      .past_key = used ? part_of(x.past_key, 0) : x.past_key,
      .past_value = used ? part_of(x.past_value, 0) : x.past_value};
  // The penalty is finite, so a query whose keys are all masked still attends to them.
  if (const NDArray allowed = allowed_by(mask, x.query.dim(0), x.query.dim(2), keys)) {
    const NDArray penalty = except_where(
        allowed, scalar(*arguments.named<double>("mask_filter_value"), precision.working()));
    attention.mask = attention.mask ? attention.mask + penalty : penalty;
  }
  if (const double scale = *arguments.named<double>("scale"); scale != 0) attention.scale = scale;
  const int64_t queries = x.query.dim(2);
  if (arguments.flag("unidirectional") && sizes_agree(queries, x.key.dim(2))) {
    attention.causal_offset = past;
  } else if (arguments.flag("unidirectional") && !inferring()) {
    // In onnxruntime, the last query sees all the keys, however many there are.
    const NDArray counts =
        expand_dims(iota(queries, DType::kInt64), {1}) + integer_number(past + 1);
    attention.key_counts =
        where(equal(counts, integer_number(past + queries)), integer_number(keys), counts);
  }
  if (gives_scores) attention.kept = Attention::Stage::kMasked;

  const Attention::Result result = attention(precision, x.query, x.key, x.value);
  const auto present = [&](const NDArray& all, const NDArray& buffer) {
    return used ? reshape(concat({all, part_of(buffer, 2)}, 2), buffer.shape()) : all;
  };
  Arrays results = {joined_heads(result.y), present(result.key, x.past_key),
                    present(result.value, x.past_value)};
  if (gives_scores) {
    results.push_back(maximum(result.scores, number(std::numeric_limits<float>::lowest())));
  }
  for (NDArray& y : results) y = astype(y, dtype);
  return results;
}

Arrays projecting_attention(const NDArray& x, const NDArray& weights, const NDArray& bias,
                            const NDArray& mask, const NDArray& past, const Arguments& arguments) {
  require_axes_of("an input", x, 3, "[batch, length, hidden]");
  require_axes_of("weights", weights, 2, "[hidden, the widths of Q, K and V]");
  require_shape_of("a past", past, {2, kUnknown, kUnknown, kUnknown, kUnknown});
  if (arguments.flag("past_present_share_buffer") !=
      arguments.named<int64_t>("past_sequence_length").has_value()) {
    fail(ErrorCode::kArgument,
         "expected both past_present_share_buffer and past_sequence_length, or neither");
  }
  const int64_t width = known_size(weights.dim(1));
  const Dims widths =
      arguments.named<Dims>("qkv_hidden_sizes").value_or(Dims::filled(3, width / 3));
  const auto fits = [&](int64_t size) { return size >= 0 && size <= width; };
  if (widths.size() != 3 || !std::ranges::all_of(widths, fits) ||
      widths[0] + widths[1] + widths[2] != width) {
    fail(ErrorCode::kShape, "expected three qkv_hidden_sizes that add up to ", width, ", got ",
         widths);
  }
  const Precision precision({x});
  const Arrays parts = split_into(
      linear(precision.widen(x), precision.widen(weights), precision.widen(bias)), 2, widths);
  const Arrays pasts = past ? split_into(past, 0, {1, 1}) : Arrays();
  const auto part = [&](size_t i) {
    return by_head("Q, K and V", parts[i], arguments.named<int64_t>("num_heads"));
  };
  const auto before = [&](size_t i) { return past ? squeeze(pasts[i], {0}) : past; };
  const Arrays results =
      attend(arguments, {part(0), part(1), part(2), before(0), before(1)}, mask, x.dtype(), false);
  if (required<int64_t>(arguments, "outputs") == 1) return {results[0]};
  return {results[0], stack({results[1], results[2]}, 0)};
}

/// The parts of x [batch, length, heads, count, size], by head.
Arrays unpacked(const char* role, const NDArray& x, int64_t heads, int64_t count) {
  require_shape_of(role, x, {kUnknown, kUnknown, heads, count, kUnknown});
  Arrays parts = split_into(swap_axes(x, 1, 2), 3, Dims::filled(count, 1));
  for (NDArray& part : parts) part = squeeze(part, {3});
  return parts;
}

Arrays multi_head_attention(const NDArray& query, const NDArray& key, const NDArray& value,
                            const NDArray& bias, const NDArray& mask, const Arguments& arguments) {
  if (arguments.named<NDArray>("cache_indirection")) {
    fail(ErrorCode::kUnsupported, "cache_indirection is not supported");
  }
  if (value && !key) fail(ErrorCode::kArgument, "expected a key with the value");
  const int64_t heads = required<int64_t>(arguments, "num_heads");
  Arrays parts = value ? Arrays{by_head("a key", key, heads), by_head("a value", value, heads)}
                 : key ? unpacked("a key without a value", key, heads, 2)
                       : unpacked("a query without a key", query, heads, 3);
  if (key) {
    require_axes_of("a query", query, 3, "[batch, length, hidden]");
    parts.insert(parts.begin(), by_head("a query", query, heads));
  }
  if (bias) {
    Dims widths;
    for (const NDArray& part : parts)
      widths.push_back(multiply_sizes(heads, known_size(part.dim(3))));
    require_shape_of("a bias", bias, {widths[0] + widths[1] + widths[2]});
    const Arrays biases = split_into(bias, 0, widths);
    // Keys and values that come by head are from a cache, and have their bias already.
    for (size_t i = 0; i < (value && key.ndim() == 4 ? 1 : 3); ++i) {
      parts[i] = parts[i] + reshape(biases[i], {heads, 1, parts[i].dim(3)});
    }
  }
  const auto past = [&](const char* name) {
    return arguments.named<NDArray>(name).value_or(NDArray());
  };
  return attend(arguments, {parts[0], parts[1], parts[2], past("past_key"), past("past_value")},
                mask, query.dtype(), required<int64_t>(arguments, "outputs") > 3);
}

#define ND_ATTENTION_OPTIONS                                                                     \
  "num_heads: int, scale: float = 0, mask_filter_value: float = -10000, unidirectional: bool = " \
  "false, outputs: int"

constexpr Op kOps[] = {
    {"onnx.com.microsoft.Attention(x: array, weights: array, bias: array?, mask_index: indices?, "
     "past: array?, attention_bias: array?, past_sequence_length: size?, *, "
     "qkv_hidden_sizes: ints?, do_rotary: bool = false, rotary_embedding_dim: int = 0, "
     "past_present_share_buffer: bool = false, " ND_ATTENTION_OPTIONS ") -> y: x, present: x",
     "A mask has at most three axes.", bind<projecting_attention>, kAnySizes,
     "scaled_dot_product_attention"},
    {"onnx.com.microsoft.MultiHeadAttention(query: array, key: array?, value: array?, "
     "bias: array?, key_padding_mask: indices?, attention_bias: array?, past_key: array?, "
     "past_value: array?, past_sequence_length: size?, cache_indirection: indices?, "
     "*, " ND_ATTENTION_OPTIONS
     ") -> y: query, present_key: query, present_value: query, qk: query",
     "Without cache_indirection.", bind<multi_head_attention>, kAnySizes,
     "scaled_dot_product_attention"},
};

#undef ND_ATTENTION_OPTIONS

}  // namespace

std::span<const Op> multi_head_attention_ops() { return kOps; }

}  // namespace nd::onnx
