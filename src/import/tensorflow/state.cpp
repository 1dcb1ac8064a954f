// What Scope makes of the nodes that change variables.
#include <algorithm>

#include "import/tensorflow/op_types.h"
#include "import/tensorflow/scope.h"

namespace nd::tensorflow {
namespace {

/// Whether a variable among the node's inputs goes on as a variable, and is not read here.
bool passes_variables(const NodeDef& node) {
  constexpr int64_t kResource = 20;
  const Role role = role_of(node.op);
  return role == Role::kAllInputs || role == Role::kIf || role == Role::kCase ||
         role == Role::kWhile || node.op.starts_with("Ref") ||
         Field::last_integer(node.attribute("T"), NodeDef::kType) == kResource;
}

/// An op type that we do not know may do anything to a variable that it takes.
bool may_assign(std::string_view type) {
  return role_of(type) == Role::kOp && !op_types().has(type) && type != "VarIsInitializedOp" &&
         type != "IsVariableInitialized";
}

}  // namespace

// Keras's recurrent layers advance their dropout's seed even when they do not drop.
std::optional<Outputs> Scope::leave_out(Translation& step) {
  if (std::ranges::none_of(step.inputs, &Symbol::is_left_out)) return std::nullopt;
  if (importer_.function_called_by(step.node)) return std::nullopt;
  const std::string_view type = step.node.op;
  const Role role = role_of(type);
  const bool only_computes = role == Role::kNothing || role == Role::kFirstInput ||
                             role == Role::kAllInputs ||
                             (role == Role::kOp && op_types().has(type) && !has_effect(type) &&
                              !is_a(step.node, "Switch"));
  if (only_computes || (is_assignment(type) && step.inputs[0].is_left_out)) {
    // What it waits for must still run.
    Outputs outputs = forward(step, 0);
    outputs.done.is_left_out = true;
    return outputs;
  }
  for (Symbol& input : step.inputs) {
    if (input.is_left_out) input = {edge_of(input)};
  }
  return std::nullopt;
}

std::optional<Outputs> Scope::follow_variables(Translation& step) {
  const NodeDef& node = step.node;
  if (importer_.variable_values.empty() || importer_.function_called_by(node) ||
      passes_variables(node)) {
    return std::nullopt;
  }
  const Symbols given = step.inputs;
  for (Symbol& input : step.inputs) {
    if (const Edge* value = variable_value(input, false)) input.edge = *value;
  }
  const auto is_variable = [&](const Symbol& input) { return variable_value(input, true); };
  if (!may_assign(node.op) || std::ranges::none_of(given, is_variable)) return std::nullopt;
  if (Edge* target = variable_value(given[0], false)) {
    if (const std::optional<Edge> value = assigned_value(step, *target)) {
      *target = *value;
      return importer_.keeps_values ? kept(step, given[0], *value) : Outputs{{given[0]}};
    }
  }
  Outputs outputs = added(graph_.add_unsupported(step.name, std::string(node.op), {}), {});
  for (const Symbol& input : given) {
    if (Edge* value = variable_value(input, true)) *value = *outputs.done.edge;
  }
  return outputs;
}

Outputs Scope::kept(Translation& step, const Symbol& handle, Edge value) {
  const Edge variable = graph_.nodes()[graph_.source_of(*handle.edge).node].arguments[0].edges[0];
  step.inputs = {{value}};
  step.marks.has_effect = true;
  const NodeArgument next = edge_argument(gated_first_input(step));
  return added(
      importer_.add_op(helper_name(step, "next"), "tf._NextValue", {edge_argument(variable), next}),
      step.marks);
}

Edge* Scope::variable_value(const Symbol& symbol, bool through_branches) {
  if (!symbol.edge) return nullptr;
  Edge edge = graph_.source_of(*symbol.edge);
  while (through_branches && graph_.nodes()[edge.node].op == &find_op("tf.Switch")) {
    edge = graph_.source_of(graph_.nodes()[edge.node].arguments[0].edges[0]);
  }
  const auto found = importer_.variable_values.find(edge.node);
  return found == importer_.variable_values.end() ? nullptr : &found->second;
}

std::optional<Edge> Scope::assigned_value(const Translation& step, Edge before) {
  std::string_view type = step.node.op;
  if (type.ends_with("VariableOp")) type.remove_suffix(std::string_view("VariableOp").size());
  if (is_in_region_ || step.marks.may_be_dead) return std::nullopt;
  if (step.inputs.size() == 3 && (type == "LookupTableImportV2" || type == "InitializeTableV2")) {
    return importer_.add_op(
        step.name, "tf._Table",
        {edge_argument(edge_of(step.inputs[1])), edge_argument(edge_of(step.inputs[2]))});
  }
  if (step.inputs.size() != 2) return std::nullopt;
  if (type == "Assign") return edge_of(step.inputs[1]);
  if (type != "AssignAdd" && type != "AssignSub") return std::nullopt;
  const NodeDef arithmetic{step.node.name, type == "AssignAdd" ? "Add" : "Sub"};
  TensorFlowNode source(arithmetic);
  source.inputs = {before, edge_of(step.inputs[1])};
  return op_types().add(graph_, step.name, source);
}

}  // namespace nd::tensorflow
