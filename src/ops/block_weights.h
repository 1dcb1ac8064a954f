#pragma once

#include "ops/registry/arguments.h"
#include "primitives/narrow_weights.h"

namespace nd {

inline constexpr std::string_view kBlockWeightsOp = "dequantize_blocks";

/// A call of that op, checked. The weights are a matrix of their first axis by the others or, if
/// `transposed`, of their last axis by the others.
struct BlockWeights {
  explicit BlockWeights(const Arguments& arguments);

  /// That matrix in the weights' shape.
  NDArray shaped(const NDArray& matrix) const;

  Shape shape;
  bool transposed;
  DType dtype;
  BlockRows rows;
};

/// The op itself.
NDArray block_weights(const Arguments& arguments);

}  // namespace nd
