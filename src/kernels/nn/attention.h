#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kernels/elementwise/map.h"

namespace nd::kernels {

/// An elementwise step between the product of queries and keys and its softmax.
struct ScoreStep {
  static constexpr uint8_t kScores = UINT8_MAX;

  Loop loop;
  /// For each of the loop's inputs, which operand it is, or kScores.
  uint8_t inputs[kMaxLoopInputs] = {kScores, kScores, kScores};
};

/// What a query gives whose softmax is 0 / 0.
enum class BlindQuery : uint8_t {
  kNaN,
  kZeros,
  /// Zeros, and so does any other whose softmax is NaN.
  kZerosForNaN,
};

struct AttentionRule {
  static constexpr size_t kMaxOperands = 6;
  static constexpr size_t kMaxFeatures = 512;
  static constexpr int64_t kUnlimited = int64_t{1} << 40;

  /// It multiplies the queries.
  float scale = 1;
  std::vector<ScoreStep> steps;
  /// Query i sees the `window` keys that end with key i + `causal_offset`.
  int64_t causal_offset = kUnlimited;
  int64_t window = 2 * kUnlimited;
  BlindQuery blind = BlindQuery::kNaN;
  /// Whether the last operand is no step's, but one more score for each query, which has no value.
  bool has_sink = false;
};

/// A matrix for each head, of float or bool.
struct HeadMatrices {
  const std::byte* data;
  size_t width;
  /// These are in elements.
  ptrdiff_t row_stride;
  ptrdiff_t column_stride;
  const int64_t* offsets;
};

/// None is 0.
struct AttentionSizes {
  size_t heads;
  size_t queries;
  size_t keys;
  size_t depth;
  size_t features;
};

/// y [heads, queries, features] from queries [queries, depth], keys [keys, depth], values
/// [keys, features] and then the operands [queries, keys]. It holds the scores of one block of
/// queries and keys, or of a few queries. A weight below 1e-30 of the largest counts as 0.
void attend(const AttentionRule& rule, const AttentionSizes& sizes,
            std::span<const HeadMatrices> inputs, float* y);

}  // namespace nd::kernels
