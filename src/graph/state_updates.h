#pragma once

#include "graph/plan.h"

namespace nd {

/// The assignments to variables that an imported model makes in each run, as a stateful layer does.
/// A run fetches their values too, and stores them only once it has succeeded.
class StateUpdates {
 public:
  /// Finds those among the plan's steps, and makes it fetch them last.
  StateUpdates(const Graph& graph, Plan& plan);

  /// Takes the last results off, and stores them in their variables.
  Arrays apply(Graph& graph, Arrays results) const;
  size_t size() const { return variables_.size(); }

 private:
  std::vector<Edge> variables_;
};

}  // namespace nd
