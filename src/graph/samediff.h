#pragma once

#include <list>

#include "array/mode.h"
#include "graph/compiled_runs.h"
#include "graph/executor.h"
#include "graph/folding.h"
#include "graph/graph.h"
#include "graph/plan.h"
#include "graph/staged_runs.h"
#include "graph/state_updates.h"
#include "program/pause_guard.h"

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
  /// constants and to compile, which may change the last bits; if that runs out of memory, a plain
  /// run takes over.
  Arrays output(std::span<const Feed> feeds, const std::vector<Edge>& fetches,
                bool training = false, bool optimize = true);

  /// The same in turns. It must not be resumed once the graph is gone.
  class PausingRun {
   public:
    PausingRun(SameDiff& sd, std::span<const Feed> feeds, const std::vector<Edge>& fetches,
               bool training, bool optimize);

    /// Nothing if the deadline passes first.
    std::optional<Arrays> resume(Deadline deadline);

   private:
    Graph& graph_;
    bool training_;
    bool optimizes_;
    std::optional<Plan> plan_;
    std::optional<PlanRun> run_;
    std::optional<StateUpdates> updates_;
    PauseGuard guard_;
  };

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

  /// Fails unless the statistics that the latest gradients' run reported can be committed.
  void check_statistics() const { statistics_.check(graph_); }
  /// Writes them into their variables.
  void commit_statistics() { statistics_.commit(graph_); }

 private:
  struct Plans {
    Plan plain;
    StateUpdates updates;
    /// Those of its random nodes.
    std::vector<RandomStream*> streams;
    /// Fed the folded constants too.
    std::optional<Plan> folded;
    uint32_t generation = 0;  // of those constants
    CompiledRuns compiled;
    StagedRuns staged;  // of the folded plan
  };

  std::shared_ptr<Plans> plans_for(std::span<const Feed> feeds, const std::vector<Edge>& fetches);
  void forget_plans();
  /// Folds the constants if need be, and appends them to the feeds of the plan that it gives.
  const Plan& folded_plan(Plans& plans, Arrays& feeds);
  /// Nothing if it cannot be compiled here, or if memory ran out.
  static std::optional<Arrays> try_compiled(Plans& plans, FunctionRef<Arrays()> run);

  Graph graph_;
  std::list<std::shared_ptr<Plans>> plans_;  // the most recently used first
  FoldedConstants constants_;
  size_t unfrozen_count_ = 0;  // when they were folded
  size_t planned_count_ = 0;   // of nodes, at the latest plan
  RunningStatistics statistics_;
};

}  // namespace nd
