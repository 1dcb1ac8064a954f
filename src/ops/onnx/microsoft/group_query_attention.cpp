// A decoder's attention, with its cache of keys and values, and its rotary embedding.
#include <algorithm>

#include "array/apply.h"
#include "array/copy.h"
#include "array/elements.h"
#include "core/error.h"
#include "ops/checks.h"
#include "ops/nn/attention.h"
#include "ops/nn/rotary.h"
#include "ops/onnx/families.h"
#include "ops/onnx/heads.h"
#include "ops/registry/call.h"
#include "ops/registry/required.h"
#include "ops/reshaping.h"
#include "ops/sizes.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/selection.h"
#include "primitives/index/sequence.h"
#include "primitives/shape/join.h"
#include "primitives/shape/views.h"

namespace nd::onnx {
namespace {

/// Turns x [batch, heads, length, size] by the tables' rows at positions [batch or 1, length].
NDArray rotated(const NDArray& x, const NDArray& cos, const NDArray& sin, const NDArray& positions,
                bool interleaved) {
  const Precision precision({x});
  const auto angles = [&](const NDArray& table) {
    return expand_dims(precision.widen(at_positions(table, positions)), {1});
  };
  return precision.finish(rotate_pairs(precision.widen(x), angles(cos), angles(sin), interleaved));
}

/// [1, length], from a first position of one element.
NDArray positions_from(const NDArray& first, int64_t length) {
  return reshape(first, {1, 1}) + iota(length, DType::kInt64);
}

/// onnxruntime's kernels read neither `scale` nor, but to skip a check, `is_packed_batching`.
NDArray rotary_embedding(const NDArray& given, const NDArray& positions, const NDArray& cos,
                         const NDArray& sin, int64_t heads, int64_t turned, bool interleaved,
                         double /*scale*/, bool /*is_packed_batching*/) {
  require_axes_of("a cos_cache", cos, 2, "[positions, pairs]");
  require_shape_of("a sin_cache", sin, cos.shape());
  const int64_t features = 2 * known_size(cos.dim(1));
  if (given.ndim() == 3 && heads == 0 && turned == 0 && features > 0) {
    heads = known_size(given.dim(2)) / features;
  }
  const NDArray x = by_head("an input", given, heads);
  if (!sizes_agree(turned == 0 ? x.dim(3) : turned, features)) {
    fail(ErrorCode::kShape, "expected a cos_cache with an angle for each pair of ",
         turned == 0 ? x.dim(3) : turned, " features, got ", cos.shape());
  }
  const bool is_offset = positions.ndim() < 2;
  if (is_offset) {
    require_broadcast_of("position_ids", positions, {1});
  } else {
    require_shape_of("position_ids", positions, {x.dim(0), x.dim(2)});
  }
  const NDArray places = is_offset ? positions_from(positions, x.dim(2)) : positions;
  return in_layout_of(given, rotated(x, cos, sin, places, interleaved));
}

/// The positions of GroupQueryAttention's inputs.
enum Input : uint8_t {
  kQuery,
  kKey,
  kValue,
  kPastKey,
  kPastValue,
  kLastKeys,
  kTotal,
  kCos,
  kSin,
  kPositions,
  kBias,
  kSink,
  kKeyScale,
  kValueScale
};

enum ShownScores : uint8_t { kNoScores, kBeforeSoftmax, kAfterSoftmax };

/// x with zeros after it along an axis, up to that size.
NDArray filled_to(const NDArray& x, size_t axis, int64_t size) {
  Shape shape = x.shape();
  shape[axis] = size;
  return x.dim(axis) == size ? x : embed(x, Dims::filled(4, 0), Dims::filled(4, 1), shape);
}

class GroupQueryAttention {
 public:
  explicit GroupQueryAttention(const Arguments& arguments);

  Arrays operator()() const;

 private:
  int64_t integer(const char* name) const { return required<int64_t>(arguments_, name); }
  void read_heads();
  /// The results of a run of examples, each of which has that many keys.
  Arrays attend(int64_t first, int64_t count, int64_t keys) const;

  const Arguments& arguments_;
  NDArray query_;
  NDArray key_;
  NDArray value_;
  int64_t length_;
  int64_t total_;
  int64_t past_room_;
  /// The present cache keeps the size of a past one that has room.
  int64_t room_;
  int64_t shown_;
};

void GroupQueryAttention::read_heads() {
  const int64_t heads = integer("num_heads");
  const int64_t key_heads = integer("kv_num_heads");
  if (key_heads < 1 || heads < 1 || heads % key_heads != 0) {
    fail(ErrorCode::kArgument, "expected a num_heads that is a multiple of kv_num_heads, got ",
         heads, " and ", key_heads);
  }
  const auto read = [&](const char* role, Input input, int64_t count) {
    require_axes_of(role, arguments_.array(input), 3, "[batch, length, hidden]");
    return by_head(role, arguments_.array(input), count);
  };
  if (arguments_.has(kKey) != arguments_.has(kValue)) {
    fail(ErrorCode::kArgument, "expected both key and value, or neither");
  }
  const Arrays parts =
      arguments_.has(kKey)
          ? Arrays{read("a query", kQuery, heads), read("a key", kKey, key_heads),
                   read("a value", kValue, key_heads)}
          : split_into(read("a query", kQuery, add_sizes(heads, multiply_sizes(2, key_heads))), 1,
                       {heads, key_heads, key_heads});
  query_ = parts[0];
  key_ = parts[1];
  value_ = parts[2];
  length_ = query_.dim(2);
  require_shape_of("keys", key_, {kUnknown, key_heads, length_, kUnknown});
}

GroupQueryAttention::GroupQueryAttention(const Arguments& arguments)
    : arguments_(arguments), total_(arguments.integer(kTotal)), shown_(integer("qk_output")) {
  if (arguments.has(kKeyScale) || arguments.has(kValueScale) ||
      integer("kv_cache_bit_width") != 0) {
    fail(ErrorCode::kUnsupported,
         "a quantised cache (k_scale, v_scale, kv_cache_bit_width) is not supported");
  }
  if (shown_ < kNoScores || shown_ > kAfterSoftmax ||
      (shown_ == kNoScores && integer("outputs") > 3)) {
    fail(ErrorCode::kArgument,
         "expected a qk_output of 1 or 2, or of 0 without a fourth output, got ", shown_);
  }
  if (arguments.flag("do_rotary") && !(arguments.has(kCos) && arguments.has(kSin))) {
    fail(ErrorCode::kArgument, "expected a cos_cache and a sin_cache with do_rotary");
  }
  read_heads();
  past_room_ = checked_past_length(query_, key_, value_, arguments.array(kPastKey),
                                   arguments.array(kPastValue));
  const bool has_sizes = total_ != kUnknown && past_room_ != kUnknown && length_ != kUnknown;
  if (has_sizes && (total_ < length_ || total_ - length_ > past_room_)) {
    fail(ErrorCode::kArgument, "expected a total_sequence_length from ", length_, " to ",
         length_ + past_room_, ", got ", total_);
  }
  room_ = has_sizes ? std::max(total_, past_room_) : kUnknown;
  require_shape_of("seqlens_k", ravel(arguments.array(kLastKeys)), {query_.dim(0)});
  require_shape_of("a head_sink", arguments.array(kSink), {query_.dim(1)});
  require_axes_of("position_ids", arguments.array(kPositions), 2, "[batch, length]");
  const NDArray bias = arguments.array(kBias);
  require_axes_of("an attention_bias", bias, 4, "[batch, heads, length, keys]");
  require_broadcast_of("an attention_bias", bias, query_.shape().first(3) + Shape{kUnknown});
}

Arrays GroupQueryAttention::attend(int64_t first, int64_t count, int64_t keys) const {
  // A first prompt has no past, and may be padded at its end.
  const bool is_prompt = total_ == length_;
  const int64_t past = is_prompt ? 0 : keys - length_;
  if (keys < 0 || past < 0 || keys > room_ || past > past_room_ || (is_prompt && keys > length_)) {
    fail(ErrorCode::kArgument, "expected seqlens_k from ", is_prompt ? -1 : length_ - 1, " to ",
         (is_prompt ? length_ : room_) - 1, ", got ", keys - 1);
  }
  const auto rows = [&](const NDArray& x) {
    return x.dim(0) == 1 || x.dim(0) == count ? x : narrow(x, 0, first, count);
  };
  const auto used = [&](const char* role, const NDArray& x, size_t axis, int64_t size) {
    if (x.dim(axis) < size) {
      fail(ErrorCode::kShape, "expected ", role, " for ", size, " tokens, got ", x.shape());
    }
    return rows(x.dim(axis) == size ? x : narrow(x, axis, 0, size));
  };

  NDArray query = rows(query_);
  NDArray key = rows(key_);
  if (arguments_.flag("do_rotary")) {
    NDArray positions = arguments_.array(kPositions);
    if (!positions) {
      positions = positions_from(integer_number(past), length_);
    } else if (is_prompt) {
      positions = positions_from(used("position_ids", ravel(positions), 0, 1), length_);
    } else {
      require_shape_of("position_ids", positions, {query_.dim(0), length_});
      positions = rows(positions);
    }
    // Queries and keys turn by the same angles, so they turn together.
    const Arrays turned =
        split_into(rotated(concat({query, key}, 1), arguments_.array(kCos), arguments_.array(kSin),
                           positions, arguments_.flag("rotary_interleaved")),
                   1, {query.dim(1), key.dim(1)});
    query = turned[0];
    key = turned[1];
  }

  const Precision precision({query, key, value_});
  Attention attention{
      .softcap = *arguments_.named<double>("softcap"), .causal_offset = past, .groups_heads = true};
  if (const double scale = *arguments_.named<double>("scale"); scale != 0) attention.scale = scale;
  if (const int64_t window = integer("local_window_size"); window >= 0) attention.window = window;
  if (keys < length_) attention.key_counts = integer_number(keys);
  if (past > 0) {
    attention.past_key = used("a past_key", arguments_.array(kPastKey), 2, past);
    attention.past_value = used("a past_value", arguments_.array(kPastValue), 2, past);
  }
  if (arguments_.has(kBias)) {
    attention.mask =
        precision.widen(used("an attention_bias", arguments_.array(kBias), 3, past + length_));
  }
  if (arguments_.has(kSink)) {
    attention.sink = along_axis(arguments_.array(kSink), 1, 4);
  } else if (integer("smooth_softmax") == 1) {
    attention.sink = number(0);
  }
  if (shown_ != kNoScores) {
    attention.kept =
        shown_ == kBeforeSoftmax ? Attention::Stage::kMasked : Attention::Stage::kWeights;
  }

  const Attention::Result result = attention(precision, query, key, rows(value_));
  // A prompt's keys and values are views, which would keep its queries alive with the cache.
  const auto present = [&](const NDArray& x) {
    return filled_to(past > 0 ? x : copy(x), 2, room_);
  };
  Arrays results = {astype(joined_heads(result.y), query_.dtype()), present(result.key),
                    present(result.value)};
  if (shown_ == kNoScores) return results;
  const NDArray seen = attention.visible(length_, past + length_);
  const NDArray scores = seen ? only_where(seen, result.scores) : result.scores;
  results.push_back(astype(narrow(filled_to(scores, 3, room_), 3, 0, total_), query_.dtype()));
  return results;
}

Arrays GroupQueryAttention::operator()() const {
  const int64_t batch = query_.dim(0);
  if (inferring() || batch == 0) {
    const auto zeros = [&](const Shape& shape) { return filled(shape, 0.0, query_.dtype()); };
    return {zeros({batch, length_, multiply_sizes(query_.dim(1), value_.dim(3))}),
            zeros({batch, key_.dim(1), room_, key_.dim(3)}),
            zeros({batch, key_.dim(1), room_, value_.dim(3)}),
            zeros({batch, query_.dim(1), length_, total_})};
  }
  // Examples of one length attend together, over only the part of the cache that they use.
  const Dims last_keys = known_integers(ravel(arguments_.array(kLastKeys)));
  std::vector<Arrays> runs;
  for (int64_t first = 0, end = 0; first < batch; first = end) {
    while (end < batch && last_keys[end] == last_keys[first]) ++end;
    runs.push_back(attend(first, end - first, std::min<int64_t>(last_keys[first], INT32_MAX) + 1));
  }
  Arrays results = runs[0];
  for (size_t i = 0; runs.size() > 1 && i < results.size(); ++i) {
    Arrays parts;
    for (const Arrays& run : runs) parts.push_back(run[i]);
    results[i] = concat(parts, 0);
  }
  return results;
}

Arrays group_query_attention(const Arguments& arguments) {
  return GroupQueryAttention(arguments)();
}

constexpr Op kOps[] = {
    {"onnx.com.microsoft.RotaryEmbedding(x: array, position_ids: indices, fixed cos_cache: array, "
     "fixed sin_cache: array, *, num_heads: int = 0, rotary_embedding_dim: int = 0, "
     "interleaved: bool = false, scale: float = 1, is_packed_batching: bool = false) -> y: x",
     "As in onnxruntime, scale has no effect.", bind<rotary_embedding>, kAnySizes,
     "rotary_embedding"},
    {"onnx.com.microsoft.GroupQueryAttention(query: array, key: array?, value: array?, "
     "past_key: array?, past_value: array?, seqlens_k: indices, total_sequence_length: size, "
     "fixed cos_cache: array?, fixed sin_cache: array?, position_ids: indices?, "
     "attention_bias: array?, head_sink: array?, k_scale: array?, v_scale: array?, *, "
     "num_heads: int, kv_num_heads: int, scale: float = 0, softcap: float = 0, "
     "local_window_size: int = -1, do_rotary: bool = false, rotary_interleaved: bool = false, "
     "smooth_softmax: int = -1, qk_output: int = 0, k_quant_type: 'NONE' = 'NONE', "
     "v_quant_type: 'NONE' = 'NONE', kv_cache_bit_width: int = 0, outputs: int) -> y: query, "
     "present_key: query, present_value: query, output_qk: query",
     "The cache holds floats.", bind<group_query_attention>, kAnySizes,
     "scaled_dot_product_attention"},
};

}  // namespace

std::span<const Op> group_query_attention_ops() { return kOps; }

}  // namespace nd::onnx
