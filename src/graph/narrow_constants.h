#pragma once

#include "graph/graph.h"

namespace nd {

/// Folds the nodes that widen large weights, without widening them: see
/// primitives/narrow_weights.h.
class NarrowConstants {
 public:
  explicit NarrowConstants(const Graph& graph) : graph_(graph) {}

  /// The value of a node that follows from constants alone, or null if it is no such node.
  NDArray fold(uint32_t node);

 private:
  const Graph& graph_;
  std::vector<uint8_t> uses_;  // found when first needed
};

}  // namespace nd
