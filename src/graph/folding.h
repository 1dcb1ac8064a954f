#pragma once

#include "graph/plan.h"
#include "primitives/deferred/weights.h"

namespace nd {

/// The values that follow from a graph's constants alone, computed once for all its plans.
class FoldedConstants {
 public:
  /// Those that the plan's other steps read, which may be fed to it in place of their nodes.
  std::vector<Edge> fold(const Graph& graph, const Plan& plan);

  const NDArray& at(Edge edge) const { return values_.at(edge.key()); }

  void clear() {
    values_.clear();
    room_.release();
  }

 private:
  CacheRoom room_;
  std::unordered_map<uint64_t, NDArray> values_;
};

}  // namespace nd
