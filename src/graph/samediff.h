#pragma once

#include <list>

#include "graph/graph.h"
#include "graph/plan.h"

namespace nd {

struct Feed {
  Edge edge;
  NDArray value;
};

/// A graph and the means to run it. Every array that it returns is the caller's alone.
class SameDiff {
 public:
  Graph& graph() { return graph_; }

  /// Runs just the nodes that the fetches need. Any value may be fed.
  Arrays output(std::span<const Feed> feeds, const std::vector<Edge>& fetches);

  /// The gradients of the sum of `of`.
  Arrays gradients(std::span<const Feed> feeds, Edge of, const std::vector<Edge>& targets);

 private:
  const Plan& plan_for(std::span<const Feed> feeds, const std::vector<Edge>& fetches);

  Graph graph_;
  std::list<Plan> plans_;  // the most recently used first
};

}  // namespace nd
