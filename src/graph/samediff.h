#pragma once

#include <list>

#include "array/mode.h"
#include "graph/executor.h"
#include "graph/folding.h"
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

  /// Runs just the nodes that the fetches need. Any value may be fed. To optimise is to fold
  /// constants and to defer results, which may change their last bits; if that runs out of
  /// memory, a plain run takes over. Only a plain run is observed.
  Arrays output(std::span<const Feed> feeds, const std::vector<Edge>& fetches,
                bool training = false, bool optimize = true,
                const NodeObserver* observer = nullptr);

  /// Does ahead what the first such run would.
  void plan(std::span<const Feed> feeds, const std::vector<Edge>& fetches) {
    plans_for(feeds, fetches);
  }

  /// The value `of`, then the gradient of its sum for each target. One that the sum does not
  /// depend on gets zeros, or null.
  Arrays value_and_gradients(std::span<const Feed> feeds, Edge of, const std::vector<Edge>& targets,
                             bool training, bool zeros_for_unreached);

  /// Takes back the latest nodes and regions, leaving that many, and all that runs kept of them.
  void truncate(size_t nodes, size_t regions);

  /// Stops the tape of a run that will never return: see array/interruption.h.
  static void reset_tape();

  /// Fails unless the statistics that the latest gradients' run reported can be committed.
  void check_statistics() const { statistics_.check(graph_); }
  /// Writes them into their variables.
  void commit_statistics() { statistics_.commit(graph_); }

 private:
  struct Plans {
    Plan plain;
    /// Those of its random nodes.
    std::vector<RandomStream*> streams;
    /// Fed the folded constants too.
    std::optional<Plan> folded;
    uint32_t generation = 0;  // of those constants
  };

  Plans& plans_for(std::span<const Feed> feeds, const std::vector<Edge>& fetches);
  void forget_plans();
  /// Nothing if memory ran out.
  std::optional<Arrays> try_optimized(Plans& plans, const Arrays& feeds);
  Arrays run_optimized(Plans& plans, Arrays feeds);

  Graph graph_;
  std::list<Plans> plans_;  // the most recently used first
  FoldedConstants constants_;
  size_t thawed_count_ = 0;   // when they were folded
  size_t planned_count_ = 0;  // of nodes, at the latest plan
  RunningStatistics statistics_;
};

}  // namespace nd
