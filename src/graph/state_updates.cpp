#include "graph/state_updates.h"

namespace nd {

StateUpdates::StateUpdates(const Graph& graph, Plan& plan) {
  std::vector<Edge> fetches = plan.fetches;
  for (const Plan::Step& step : plan.steps) {
    const Node& node = graph.nodes()[step.node];
    if (!node.op || node.op->name() != "tf._NextValue" || node.arguments[0].edges.empty()) continue;
    variables_.push_back(node.arguments[0].edges[0]);
    fetches.push_back({step.node});
  }
  if (size() > 0) plan = Plan(graph, plan.feeds, std::move(fetches));
}

Arrays StateUpdates::apply(Graph& graph, Arrays results) const {
  const size_t first = results.size() - size();
  for (size_t i = 0; i < size(); ++i) graph.assign(variables_[i], results[first + i].alias());
  results.resize(first);
  return results;
}

}  // namespace nd
