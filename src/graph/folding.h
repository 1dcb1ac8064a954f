#pragma once

#include "graph/plan.h"
#include "program/packed_weights.h"

namespace nd {

/// The values that follow from a graph's constants alone, computed once for all its plans.
class FoldedConstants : public GraphCache {
 public:
  /// Those that the plan's other steps read, in its branches and loops too, which may be fed to it
  /// in place of their nodes.
  std::vector<Edge> fold(const Graph& graph, const Plan& plan);

  const NDArray& at(Edge edge) const { return values_.at(edge.key()); }

  /// Changes when the values are dropped.
  uint32_t generation() const { return generation_; }

  void drop() override {
    values_ = decltype(values_)();
    release();
    ++generation_;
  }

 private:
  class Search;

  std::vector<Edge> fold(const Graph& graph, const Plan& plan, bool enters_blocks);

  uint32_t generation_ = 0;
  std::unordered_map<uint64_t, NDArray> values_;
};

}  // namespace nd
