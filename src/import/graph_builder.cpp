#include "import/graph_builder.h"

#include "core/error.h"
#include "import/weights.h"

namespace nd {
namespace {

constexpr uint64_t kMaxAddedNodes = 500'000;

}  // namespace

int one_deeper(int depth) {
  if (depth < kMaxNesting) return depth + 1;
  fail(ErrorCode::kLimit, "calls, branches and loops nest at most ", kMaxNesting, " deep");
}

GraphBuilder::GraphBuilder(Graph& graph, const Limits& limits)
    : graph(graph), limits(limits), budget(limits.file_bytes) {
  graph.set_lenient(true);
}

bool GraphBuilder::is_taken(const std::string& name) const {
  return graph.has_name(name) || reserved_.contains(name);
}

// No number is given twice, since a branch or loop is named before the nodes inside it, and added
// after them.
std::string GraphBuilder::numbered_name(std::string_view stem) {
  while (true) {
    std::string name = text(stem, "_", ++last_suffix_);
    if (!is_taken(name) && !file_has(name)) return name;
  }
}

std::string GraphBuilder::own_name(std::string_view name) {
  budget.spend(name.size());
  return is_taken(std::string(name)) ? numbered_name(name) : std::string(name);
}

std::string GraphBuilder::made_up_name(std::string_view stem) {
  const bool is_long = stem.size() > limits.max_name_length;
  if (!is_long && !file_has(stem)) return own_name(stem);
  budget.spend(stem.size());
  return numbered_name(is_long ? "value" : stem);
}

void GraphBuilder::count_nodes(uint64_t count) {
  node_count_ += count;
  if (node_count_ <= limits.own_nodes + kMaxAddedNodes) return;
  fail(ErrorCode::kLimit, "the model's functions expand to more than ", kMaxAddedNodes, " nodes");
}

Edge GraphBuilder::add_op(const std::string& name, std::string_view op,
                          std::vector<NodeArgument> arguments) {
  const RegisteredOp& found = find_op(op);
  arguments.resize(found.schema().parameters.size());
  return graph.add_op(name, found, std::move(arguments));
}

Edges GraphBuilder::outputs_of(Edge edge) const {
  Edges edges(graph.nodes()[edge.node].outputs.size());
  for (uint32_t i = 0; i < edges.size(); ++i) edges[i] = {edge.node, i};
  return edges;
}

uint32_t GraphBuilder::add_region(FunctionRef<Edges()> build) {
  const uint32_t region = graph.begin_region();
  graph.end_region(build());
  return region;
}

Edges GraphBuilder::add_loop(std::string_view stem, const std::vector<LoopVariable>& variables,
                             FunctionRef<Edge(const Edges&)> condition,
                             FunctionRef<Edges(const Edges&)> body) {
  const auto parameters = [&] {
    Edges edges;
    for (const LoopVariable& variable : variables) {
      edges.push_back(graph.add_parameter(made_up_name(variable.name), variable.type));
    }
    return edges;
  };
  const uint32_t test = add_region([&] { return Edges{condition(parameters())}; });
  const uint32_t step = add_region([&] { return body(parameters()); });
  Edges initial;
  for (const LoopVariable& variable : variables) initial.push_back(variable.initial);
  return outputs_of(
      graph.add_while(made_up_name(stem), initial, test, step, limits.max_iterations));
}

void GraphBuilder::finish(const Edges& outputs) {
  graph.set_lenient(false);
  graph.declare({outputs, static_cast<uint32_t>(graph.nodes().size())});
  if (!weights.empty()) mark_weights(graph, weights);
}

}  // namespace nd
