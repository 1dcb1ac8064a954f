#pragma once

#include "array/primitive.h"
#include "kernels/nn/attention.h"

namespace nd {

/// softmax(steps(scale × query·keyᵀ))·value in float32, which never holds all the scores. The
/// inputs are query [..., m, d], key [..., n, d], value [..., n, e], and the rule's operands [...,
/// m, n]. All have the same leading axes, and any strides. It has no gradient: that needs the
/// scores.
struct FusedAttention {
  static constexpr Traits traits{.name = "attention", .batching = Batching::kLeading};
  kernels::AttentionRule rule;

  /// Whether the kernel takes such keys and values, and they are enough to gain from it.
  static bool suits(const Shape& key, const Shape& value);

  Type infer(ArraySpan inputs) const;
  void eval(ArraySpan inputs, const NDArray& out) const;
  Form form(ArraySpan) const { return {Form::Kind::kStrided}; }
};

}  // namespace nd
