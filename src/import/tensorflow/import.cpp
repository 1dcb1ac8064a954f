#include "import/tensorflow/import.h"

#include <algorithm>
#include <unordered_map>

#include "core/error.h"
#include "import/tensorflow/translation.h"

namespace nd::tensorflow {
namespace {

/// The file's nodes, each after its inputs. Depth first with a stack of its own, since graphs may
/// be deeper than the call stack.
std::vector<const NodeDef*> in_running_order(const GraphDef& file) {
  enum class State : uint8_t { kNew, kOpen, kDone };
  struct Entry {
    const NodeDef* node;
    State state = State::kNew;
    size_t next_input = 0;
  };
  std::unordered_map<std::string_view, Entry> entries;
  for (const NodeDef& node : file.nodes) {
    if (!entries.emplace(node.name, Entry{&node}).second) {
      fail(ErrorCode::kFormat, "two nodes are named '", node.name, "'");
    }
  }

  std::vector<const NodeDef*> order;
  std::vector<Entry*> stack;
  const auto open = [&](Entry& entry) {
    if (entry.state != State::kNew) return;
    entry.state = State::kOpen;
    stack.push_back(&entry);
  };
  for (const NodeDef& root : file.nodes) {
    open(entries.at(root.name));
    while (!stack.empty()) {
      Entry& entry = *stack.back();
      // A TensorFlow 1 loop closes at NextIteration, so its inputs are not waited for.
      if (entry.next_input == entry.node->inputs.size() || entry.node->op == "NextIteration") {
        entry.state = State::kDone;
        order.push_back(entry.node);
        stack.pop_back();
        continue;
      }
      const std::string_view name = entry.node->inputs[entry.next_input++].node;
      const auto input = entries.find(name);
      if (input == entries.end() || input->second.state == State::kOpen) {
        fail(ErrorCode::kFormat, in_node(entry.node->name), " reads '", name,
             input == entries.end() ? "', which is not in the graph" : "', which depends on it");
      }
      open(input->second);
    }
  }
  return order;
}

NDArray placeholder_type(const Translation& t) {
  const std::optional<DType> dtype = t.node.dtype("dtype");
  if (!dtype) fail(ErrorCode::kFormat, "a Placeholder needs the attribute 'dtype'");
  const std::optional<Shape> shape = t.node.shape("shape");
  // Before version 22, a shape without sizes meant that nothing was known.
  const bool is_old = t.file.producer_version > 0 && t.file.producer_version < 22;
  if (!shape || (shape->empty() && is_old)) return NDArray::without_rank(*dtype);
  return NDArray::without_data(*dtype, *shape);
}

NDArray constant_value(const NodeDef& node) {
  NDArray value = node.tensor("value");
  if (!value) fail(ErrorCode::kFormat, "a Const needs the attribute 'value'");
  return value;
}

std::vector<NodeArgument> arguments_for(const Translation& t, const Mapping& mapping,
                                        const Schema& schema) {
  if (t.inputs.size() != mapping.input_count) {
    fail(ErrorCode::kFormat, t.node.op, " takes ", mapping.input_count, " inputs, got ",
         t.inputs.size());
  }
  std::vector<NodeArgument> arguments(schema.parameters.size());
  for (Named& named : mapping.arguments(t)) {
    arguments.at(schema.index_of(named.name)) = std::move(named.argument);
  }
  return arguments;
}

void add_node(Graph& graph, const GraphDef& file, const NodeDef& node) {
  if (node.op == "NoOp") return;
  const std::string name(node.name);
  const auto mapping = std::ranges::find(mappings(), node.op, &Mapping::type);
  Translation t{graph, file, node};
  const RegisteredOp* op = nullptr;
  std::vector<NodeArgument> arguments;
  try {
    for (const NodeInput& input : node.inputs) {
      if (input.is_control || node.op == "NextIteration") continue;
      t.inputs.push_back(graph.find(text(input.node, ":", input.output)));
    }
    if (node.op == "Placeholder") {
      graph.add_placeholder(name, placeholder_type(t));
    } else if (node.op == "Const") {
      graph.add_constant(name, constant_value(node));
    } else if (mapping == mappings().end()) {
      graph.add_unsupported(name, std::string(node.op), t.inputs);
    } else {
      const RegisteredOp& mapped = find_op(mapping->op);
      arguments = arguments_for(t, *mapping, mapped.schema());
      op = &mapped;
    }
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kUnsupported) rethrow_in(in_node(name));
    graph.add_unsupported(name, text(node.op, " with ", error.what()), t.inputs);
  }
  if (op) graph.add_op(name, *op, std::move(arguments));
}

}  // namespace

void import_graph_def(std::string_view file, Graph& graph) {
  const GraphDef graph_def(file);
  for (const NodeDef* node : in_running_order(graph_def)) add_node(graph, graph_def, *node);
}

std::vector<std::string_view> types_mapped_to(std::string_view op) {
  std::vector<std::string_view> types;
  for (const Mapping& mapping : mappings()) {
    if (mapping.op == op) types.push_back(mapping.type);
  }
  return types;
}

}  // namespace nd::tensorflow
