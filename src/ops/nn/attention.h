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
  };

  /// The results are in the precision's working dtype. `drop` may change the weights.
  Result operator()(const Precision& precision, const NDArray& query, const NDArray& key,
                    const NDArray& value, FunctionRef<NDArray(const NDArray&)> drop) const;

  /// 1 / √d by default.
  std::optional<double> scale;
  /// If positive, the scores become softcap × tanh(scores / softcap).
  double softcap = 0;
  /// Bool where a query may attend, or floats to add; or null.
  NDArray mask;
  /// Query i sees the keys up to i plus this.
  std::optional<int64_t> causal_offset;
  /// How many keys a query sees, broadcast against the scores; or null.
  NDArray key_counts;
  /// The softmax computes in this dtype, if it is the wider.
  DType softmax_dtype = DType::kFloat32;
  /// Whether the products are grouped_product().
  bool groups_heads = false;
  /// Scores that are kept cannot be fused or overwritten, so none are by default.
  std::optional<Stage> kept;
};

double default_attention_scale(const NDArray& query);

/// The matrix product of [batch, heads, ...] in which each head of b serves a run of a's heads.
NDArray grouped_product(const NDArray& a, const NDArray& b);

/// The scores where `allowed` holds, and −∞ elsewhere.
NDArray allow_only(const NDArray& allowed, const NDArray& scores);

}  // namespace nd
