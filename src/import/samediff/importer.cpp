#include "import/samediff/importer.h"

#include <algorithm>

#include "core/error.h"
#include "import/samediff/flat_array.h"
#include "import/samediff/op_node.h"
#include "import/samediff/schema.h"

namespace nd::samediff {

using Role = Entry::Role;

Importer::Importer(std::string_view file, Graph& graph, int64_t max_iterations, bool any_shape)
    : GraphBuilder(graph, {.file_bytes = file.size(),
                           .own_nodes = file.size() / Budget::kEdgeBytes,
                           .max_iterations = max_iterations}),
      root(file, budget),
      wiring_(root, budget),
      any_shape_(any_shape),
      translations_(wiring_.entries.size()) {
  if (!root.has(FlatGraph::kVariables) || !root.has(FlatGraph::kNodes)) {
    fail(ErrorCode::kFormat, "it has no list of variables and nodes");
  }
  for (const Entry& entry : wiring_.entries) {
    for (const std::string_view name : entry.names) names_.emplace(name, 0);
  }
}

Edges Importer::translate_all() {
  Edges outputs;
  std::unordered_map<uint64_t, uint32_t> read;
  for (const Entry& entry : wiring_.entries) {
    for (const Edge input : entry.inputs) read.emplace(input.key(), 0);
  }
  for (uint32_t n = 0; n < wiring_.entries.size(); ++n) {
    const Entry& entry = wiring_.entries[n];
    if (entry.is_in_loop || entry.is_dead) continue;
    for (Edge value{n}; value.output < entry.names.size(); ++value.output) {
      const auto [edge, gate] = require(value);
      if (entry.role != Role::kSource && gate == 0 && !read.contains(value.key())) {
        outputs.push_back(edge);
      }
    }
  }
  // Only a frozen graph has its weights among its constants.
  if (!graph.nodes_of_kind(Node::Kind::kVariable).empty()) weights.clear();
  return outputs;
}

Importer::Symbol Importer::require(Edge value) {
  // Each entry that waits, with how many of its inputs are ready.
  std::vector<std::pair<uint32_t, size_t>> stack;
  const auto ask_for = [&](uint32_t n) {
    Translation& translation = translations_[n];
    if (!translation.outputs.empty()) return;
    if (std::exchange(translation.is_pending, true)) {
      fail(ErrorCode::kFormat, in_node(wiring_.entries[n].names[0]), " depends on itself");
    }
    stack.emplace_back(n, 0);
  };
  for (ask_for(value.node); !stack.empty();) {
    const auto [n, ready] = stack.back();
    const Entry& entry = wiring_.entries[n];
    const Edges& inputs =
        entry.role == Role::kExit ? wiring_.frames[entry.loop].captures : entry.inputs;
    budget.spend(sizeof(Edge));
    if (ready < inputs.size()) {
      ++stack.back().second;
      ask_for(inputs[ready].node);
      continue;
    }
    translate(n);
    translations_[n].is_pending = false;
    stack.pop_back();
  }
  return translations_[value.node].outputs[value.output];
}

void Importer::translate(uint32_t n) {
  const Entry& entry = wiring_.entries[n];
  count_nodes(entry.names.size());
  if (entry.role == Role::kExit) return leave(wiring_.frames[entry.loop]);
  std::vector<Symbol> inputs;
  Edges edges;
  uint32_t gate = 0;
  for (const Edge input : entry.inputs) {
    inputs.push_back(require(input));
    edges.push_back(inputs.back().edge);
    gate = inner_gate(gate, inputs.back().gate);
  }
  if (entry.role == Role::kAlias) return bind(n, inputs[0]);
  const std::string name = own_name(entry.names[0]);
  try {
    switch (entry.role) {
      case Role::kSource:
        return bind(n, {add_source(entry, name)});
      case Role::kOp:
        return name_outputs(n, add_op_node(*this, name, entry.table, edges), gate);
      case Role::kMerge: {
        const Symbol merged = add_merge(entry, name, inputs);
        return name_outputs(n, merged.edge, merged.gate);
      }
      case Role::kSwitch: {
        const Edge node =
            add_op(name, "tf.Switch", {edge_argument(edges[0]), edge_argument(edges[1])});
        name_outputs(n, node, gate);
        for (uint32_t side = 0; side < entry.names.size(); ++side) {
          translations_[n].outputs[side].gate = gates_.size();
          gates_.push_back({edges[1], side, gate, gates_[gate].depth + 1});
        }
        return;
      }
      default:
        fail(ErrorCode::kFormat, "it is read where its loop does not run");
    }
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kUnsupported) {
      if (std::string_view(error.what()).starts_with("node '")) throw;
      rethrow_in(in_node(name));
    }
    name_outputs(n, graph.add_unsupported(name, text(entry.op, " with ", error.what()), edges),
                 gate);
  }
}

Edge Importer::add_source(const Entry& entry, const std::string& name) {
  const FlatTable& variable = entry.table;
  const int32_t type = variable.integer(FlatVariable::kType, 1);
  if (type == FlatVariable::kPlaceholder) {
    const DType dtype = dtype_of(variable.integer(FlatVariable::kDType, 1));
    if (any_shape_ || !variable.has(FlatVariable::kShape)) {
      return graph.add_placeholder(name, NDArray::without_rank(dtype));
    }
    Shape shape = variable.integers(FlatVariable::kShape, 8);
    std::ranges::replace_if(shape, [](int64_t size) { return size < 0; }, kUnknown);
    return graph.add_placeholder(name, NDArray::without_data(dtype, shape));
  }
  if (!variable.has(FlatVariable::kArray)) fail(ErrorCode::kUnsupported, "no array");
  const NDArray value = read_array(variable.table(FlatVariable::kArray), budget);
  // ND4J trains no integers, and `sd.scalar` makes variables of them.
  const bool is_weight = type == FlatVariable::kWeight && is_float(value.dtype());
  if (is_weight) return graph.add_variable(name, value);
  weights.push_back(graph.nodes().size());
  return graph.add_constant(name, value);
}

Importer::Symbol Importer::add_merge(const Entry& entry, const std::string& name,
                                     std::vector<Symbol> inputs) {
  uint32_t gate = 0;
  for (const Symbol& input : inputs) gate = inner_gate(gate, input.gate);
  const Gate inner = gates_[gate];
  Edges edges;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Gate& own = gates_[inputs[i].gate];
    Edge edge = inputs[i].edge;
    // A branch of constants alone passes no switch, so it would be taken whatever the condition.
    if (inputs.size() == 2 && own.depth < inner.depth) {
      edge = add_op(made_up_name(name + "/switch"), "tf.Switch",
                    {edge_argument(edge), edge_argument(inner.predicate)});
      edge.output = 1 - inner.side;
    }
    const std::string_view source = wiring_.entries[entry.inputs[i].node].names[0];
    if (gate == 0 && source.find("Body/") != std::string_view::npos) {
      fail(ErrorCode::kUnsupported, "two branches of constants, whose condition the file has lost");
    }
    edges.push_back(edge);
  }
  return {graph.add_merge(name, edges, {}), inner.parent};
}

void Importer::leave(const Frame& frame) {
  const std::vector<Entry>& entries = wiring_.entries;
  const int outer_depth = std::exchange(depth_, one_deeper(depth_));
  uint32_t gate = 0;
  for (const Edge value : frame.captures) gate = inner_gate(gate, require(value).gate);
  std::vector<LoopVariable> variables;
  for (const uint32_t merge : frame.merges) {
    const Edge initial = require(entries[merge].inputs[0]).edge;
    // ND4J lets a variable change its shape.
    const NDArray& type = graph.value_at(initial);
    variables.push_back({text(frame.name, "/value", variables.size()), initial,
                         type ? NDArray::without_rank(type.dtype()) : type});
  }
  const size_t outside = translated_.size();
  const auto begin_turn = [&](const Edges& values) {
    forget_since(outside);
    count_nodes(values.size());
    for (const uint32_t n : frame.merges) bind(n, {values[entries[n].variable], gate});
  };
  const auto condition = [&](const Edges& values) {
    begin_turn(values);
    return require(frame.condition).edge;
  };
  const auto body = [&](const Edges& values) {
    begin_turn(values);
    for (const uint32_t n : frame.switches) bind(n, {values[entries[n].variable], gate});
    Edges next;
    for (const uint32_t merge : frame.merges) {
      Edge edge = require(entries[merge].inputs[1]).edge;
      const NDArray& before = graph.value_at(values[next.size()]);
      const NDArray& after = graph.value_at(edge);
      if (before && after && before.dtype() != after.dtype()) {
        edge = graph.add_unsupported(made_up_name(entries[merge].names[0]),
                                     "next_iteration with another dtype", {edge});
      }
      next.push_back(edge);
    }
    return next;
  };
  const Edges ends = add_loop(text(frame.name, "/loop"), variables, condition, body);
  forget_since(outside);
  depth_ = outer_depth;
  for (const uint32_t n : frame.exits) {
    bind(n, {graph.add_forward(own_name(entries[n].names[0]), {ends[entries[n].variable]}), gate});
  }
}

void Importer::name_outputs(uint32_t n, Edge node, uint32_t gate) {
  bind(n, {node, gate});
  const std::vector<std::string_view>& names = wiring_.entries[n].names;
  for (Edge edge{node.node, 1}; edge.output < names.size(); ++edge.output) {
    graph.check_visible(edge, graph.nodes()[edge.node].region);
    const std::string_view name = names[edge.output];
    translations_[n].outputs[edge.output].edge =
        name == graph.name_of(edge) ? edge : graph.add_forward(own_name(name), {edge});
  }
}

void Importer::bind(uint32_t n, Symbol value) {
  const size_t count = wiring_.entries[n].names.size();
  budget.spend(uint64_t{count} * Budget::kEdgeBytes);
  translations_[n].outputs.assign(count, value);
  translated_.push_back(n);
}

void Importer::forget_since(size_t count) {
  for (; translated_.size() > count; translated_.pop_back()) {
    translations_[translated_.back()].outputs.clear();
  }
}

uint32_t Importer::inner_gate(uint32_t a, uint32_t b) const {
  return gates_[b].depth > gates_[a].depth ? b : a;
}

}  // namespace nd::samediff
