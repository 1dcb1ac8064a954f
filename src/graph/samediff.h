#pragma once

#include <list>

#include "array/mode.h"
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
  Arrays output(std::span<const Feed> feeds, const std::vector<Edge>& fetches,
                bool training = false);

  /// The value `of`, then the gradient of its sum for each target. One that the sum does not
  /// depend on gets zeros, or null.
  Arrays value_and_gradients(std::span<const Feed> feeds, Edge of, const std::vector<Edge>& targets,
                             bool training, bool zeros_for_unreached);

  /// Writes the statistics that the latest gradients' run reported into their variables.
  void commit_statistics();

 private:
  const Plan& plan_for(std::span<const Feed> feeds, const std::vector<Edge>& fetches);

  Graph graph_;
  std::list<Plan> plans_;  // the most recently used first
  std::vector<Statistic> statistics_;
};

}  // namespace nd
