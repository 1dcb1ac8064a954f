#pragma once

#include <optional>

#include "core/function_ref.h"
#include "ops/nn/operands.h"

namespace nd {

/// softmax(scale × query·keyᵀ)·value, for query [..., m, d], key [..., n, d] and value [..., n, e].
/// A query that may attend nowhere gives zeros.
struct Attention {
  /// The order is that of ONNX's qk_matmul_output_mode.
  enum class Stage : uint8_t { kProduct, kCapped, kMasked, kWeights };
  struct Result {
    NDArray y;
    /// The scores [..., m, n] at the stage `kept`.
    NDArray scores;
    /// The past followed by those that were given, in their own dtype.
    NDArray key;
    NDArray value;
  };

  /// The results are in the precision's working dtype. It is one fused step, unless a gradient
  /// needs the scores.
  Result operator()(const Precision& precision, const NDArray& query, const NDArray& key,
                    const NDArray& value) const;

  /// The same as plain steps, between which `drop` may change the weights.
  Result operator()(const Precision& precision, const NDArray& query, const NDArray& key,
                    const NDArray& value, FunctionRef<NDArray(const NDArray&)> drop) const;

  /// Where m queries may see n keys, by `causal_offset`, `window` and `key_counts`; or null if
  /// everywhere.
  NDArray visible(int64_t m, int64_t n) const;

  /// 1 / √d by default.
  std::optional<double> scale;
  /// If positive, the scores become softcap × tanh(scores / softcap).
  double softcap = 0;
  /// Bool where a query may attend, or floats to add; or null.
  NDArray mask;
  /// The keys and values that come before those given, or null. Masks and offsets count them.
  NDArray past_key;
  NDArray past_value;
  /// Query i sees the keys up to i plus this.
  std::optional<int64_t> causal_offset;
  /// With a causal offset, it sees only this many, which end there.
  std::optional<int64_t> window;
  /// How many keys a query sees, broadcast against the scores; or null.
  NDArray key_counts;
  /// A further score [..., 1] that takes its share of the softmax but has no value; or null.
  NDArray sink;
  /// The softmax computes in this dtype, if it is the wider.
  DType softmax_dtype = DType::kFloat32;
  /// Whether the products are grouped_product().
  bool groups_heads = false;
  /// Scores that are kept are computed apart, so none are by default.
  std::optional<Stage> kept;
};

double default_attention_scale(const NDArray& query);

/// The matrix product of [batch, heads, ...] in which each head of b serves a run of a's heads.
NDArray grouped_product(const NDArray& a, const NDArray& b);

/// The scores where `allowed` holds, and −∞ elsewhere.
NDArray allow_only(const NDArray& allowed, const NDArray& scores);

}  // namespace nd
