#include "import/tensorflow/saved_model/main_op.h"

#include <algorithm>

#include "core/error.h"
#include "graph/executor.h"
#include "import/tensorflow/scope.h"
#include "primitives/convert.h"

namespace nd::tensorflow {
namespace {

using Values = std::unordered_map<uint32_t, VariableValue>;

/// Why the value cannot be computed; empty if it can.
std::string obstacle_to(const Graph& graph, Edge value) try {
  const bool is_at_hand = graph.nodes()[value.node].region == 0;
  if (!is_at_hand) return "an assignment in a branch or loop of the main op";
  const Plan plan(graph, {}, {value});
  return "";
} catch (const Error& error) {
  if (error.code() != ErrorCode::kUnsupported) throw;
  return text("a value from the main op, in which ", error.what());
}

}  // namespace

Values run_main_op(const MetaGraph& model, const Importer& importer, const SavedVariables& saved,
                   const std::vector<uint32_t>& variables) try {
  if (model.main_op.empty()) return {};
  const Body& body = importer.root;
  NodeInput root(model.main_op);
  body.resolve(root, "main op");
  std::vector<Body::State> states(body.nodes().size());
  const std::vector<uint32_t> touched = variables_among(body, body.reach(root.source, states));
  const auto is_touched = [&](uint32_t n) { return states[n] == Body::State::kDone; };
  if (std::ranges::none_of(variables, is_touched)) return {};

  // It gets a graph of its own, which runs once.
  Graph graph;
  Importer own(GraphDef(model.graph_def), graph, importer.limits.max_iterations);
  Scope scope(own);
  std::vector<Edge> handles(states.size());
  std::vector<Edge> restored(states.size());
  for (uint32_t n : touched) {
    restored[n] = add_variable(own, body.nodes()[n], saved.value(n));
    handles[n] = add_variable(own, body.nodes()[n], {{}, "a use in a branch"});
    own.variable_values[handles[n].node] = restored[n];
    scope.bind(n, {{handles[n]}});
  }
  scope.require(root.source);

  Values values;
  std::vector<uint32_t> computed;
  std::vector<Edge> fetches;
  for (uint32_t n : variables) {
    if (!is_touched(n)) continue;
    const Edge last = own.variable_values[handles[n].node];
    if (last == restored[n]) continue;
    values[n].obstacle = obstacle_to(graph, last);
    if (!values[n].obstacle.empty()) continue;
    computed.push_back(n);
    fetches.push_back(last);
  }
  const Arrays results = execute(graph, Plan(graph, {}, fetches), {});
  for (size_t i = 0; i < results.size(); ++i) {
    // Two variables may be given one value, and training writes to each.
    values[computed[i]] = {results[i] ? copy(results[i]) : NDArray(), "no value from the main op"};
  }
  return values;
} catch (...) {
  rethrow_in("the model's main op");
}

}  // namespace nd::tensorflow
