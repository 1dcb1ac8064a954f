#pragma once

#include "array/mode.h"
#include "graph/graph.h"

namespace nd {

/// The running statistics that one run reported, and the way from each back to its variable. That
/// may lead through any views, casts and copies.
class RunningStatistics {
 public:
  /// Takes what an op node has just reported, or notes that it has made a copy.
  void observe(const Node& node, std::span<const Value> arguments, const Arrays& results);
  /// Ends the run, and lets go of the copies that no statistic came through.
  void finish();

  /// The batch's values, which differ from run to run, to take out and to put back.
  Arrays take_values();
  void set_values(ArraySpan values);
  size_t size() const { return reported_.size(); }

  /// Fails if a statistic is not part of a variable.
  void check(const Graph& graph) const;
  /// Updates those that are, in the order of their nodes.
  void commit(const Graph& graph);

 private:
  struct Copy {
    NDArray result;
    NDArray source;
  };

  struct Reported : Statistic {
    std::string node;
    /// An imported node keeps its framework's meaning, in which a constant stays as it is.
    bool is_foreign;
    /// What was copied on the way to `running`, the latest first.
    Arrays sources;

    const NDArray& origin() const { return sources.empty() ? running : sources.back(); }
  };

  std::vector<Copy> copies_;
  std::vector<Reported> reported_;
};

}  // namespace nd
