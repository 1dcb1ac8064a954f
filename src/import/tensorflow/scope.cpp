#include "import/tensorflow/scope.h"

#include <algorithm>

#include "core/error.h"
#include "import/tensorflow/op_types.h"
#include "import/tensorflow/tensor_proto.h"

namespace nd::tensorflow {
namespace {

/// A scalar is a weight only if its name says that it was a variable before freezing.
bool may_be_weight(const Body& body, const NodeDef& node, const NDArray& value) {
  return value.ndim() > 0 || node.name.ends_with("/resource") ||
         body.find(text(node.name, "/read"));
}

}  // namespace

Scope::Scope(Importer& importer)
    : importer_(importer), graph_(importer.graph), body_(importer.root) {}

Scope::Scope(const Scope& outer, const Body& body, std::string prefix, bool opens_region)
    : importer_(outer.importer_),
      graph_(outer.graph_),
      body_(body),
      prefix_(std::move(prefix)),
      depth_(one_deeper(outer.depth_)),
      is_in_region_(outer.is_in_region_ || opens_region) {}

void Scope::bind(uint32_t node, Symbols values) {
  const Symbol done = values[0];
  outputs_[node] = {std::move(values), done, Body::State::kDone};
}

const Outputs& Scope::require(uint32_t node) {
  if (outputs_[node].state == Body::State::kDone) return outputs_[node];
  body_.walk(
      node, [&](uint32_t n) -> Body::State& { return outputs_[n].state; },
      [&](uint32_t n) { translate(n); });
  return outputs_[node];
}

Symbol Scope::value_of(const NodeInput& input) {
  const Outputs& outputs = require(input.source);
  if (input.is_control) return outputs.done;
  if (outputs.done.is_left_out && outputs.values.empty()) return {.is_left_out = true};
  const NodeDef& source = body_.nodes()[input.source];
  uint64_t index = input.output;
  if (outputs.is_op && !input.result.empty()) {
    index += op_types().result_index(source.op, input.result);
  } else if (outputs.function && !input.result.empty()) {
    index += outputs.function->result_index(input.result);
  } else if (is_a(source, "Merge") && input.result == "value_index") {
    index = 1;
  }
  if (index < outputs.values.size()) return outputs.values[index];
  Symbol any = outputs.done;
  if (!any.edge || graph_.nodes()[any.edge->node].kind != Node::Kind::kUnsupported) {
    fail(ErrorCode::kFormat, in_node(source.name), " has no output ", index);
  }
  any.edge->output = index;
  return any;
}

Edge Scope::edge_of(const Symbol& symbol) {
  if (symbol.edge) return *symbol.edge;
  if (symbol.is_left_out) {
    return graph_.add_unsupported(importer_.made_up_name(prefix_ + "state"), "AssignVariableOp",
                                  {});
  }
  const std::string name = importer_.own_name(text(prefix_, symbol.string_constant->name));
  return graph_.add_unsupported(name, "Const with dtype string", {});
}

std::vector<Edge> Scope::edges_of(const Symbols& symbols) {
  std::vector<Edge> edges;
  edges.reserve(symbols.size());
  for (const Symbol& symbol : symbols) edges.push_back(edge_of(symbol));
  return edges;
}

std::string Scope::name_for(const NodeDef& node) {
  return prefix_.empty() ? importer_.own_name(node.name)
                         : importer_.made_up_name(text(prefix_, node.name));
}

std::string Scope::helper_name(const Translation& step, std::string_view role) {
  return importer_.made_up_name(text(step.name, "/", role));
}

void Scope::translate(uint32_t n) {
  importer_.count_node(body_.nodes()[n]);
  if (const Frame* frame = body_.frame_left_by(n)) return leave_frame(*frame);
  const NodeDef& node = body_.nodes()[n];
  Translation step{node, name_for(node)};
  for (const NodeInput& input : node.inputs) {
    if (outputs_[input.source].state != Body::State::kDone) {
      fail(ErrorCode::kFormat, in_node(node.name), " is part of a loop that is not well formed");
    }
    const Symbol symbol = value_of(input);
    step.marks.inherit(symbol);
    if (!input.is_control) step.inputs.push_back(symbol);
    if (input.is_control && symbol.matters()) step.after.push_back(*symbol.edge);
  }
  std::optional<Outputs> outputs = leave_out(step);
  if (!outputs) outputs = follow_variables(step);
  if (!outputs) {
    const GradientRule rule = gradient_rule_of(importer_, body_, node);
    outputs = rule == GradientRule::kDerivative ? outputs_of(step) : overridden(step, rule);
  }
  outputs_[n] = std::move(*outputs);
}

Outputs Scope::overridden(Translation& step, GradientRule rule) {
  Translation result{step.node, std::exchange(step.name, helper_name(step, "value"))};
  const Symbols inputs = step.inputs;
  Outputs outputs = outputs_of(step);
  // A type is null after an unsupported node, which a rule's inputs must not make a run need.
  const auto is_known_float = [&](const Symbol& symbol) {
    const NDArray type = symbol.edge ? graph_.value_at(*symbol.edge) : NDArray();
    return type && is_float(type.dtype());
  };
  NodeArgument reached{Arrays()};
  for (const Symbol& input : inputs) {
    if (is_known_float(input)) reached.edges.push_back(*input.edge);
  }
  result.inputs = outputs.values;
  result.marks = outputs.done;
  for (size_t i = 0; i < result.inputs.size(); ++i) {
    std::optional<Edge>& edge = result.inputs[i].edge;
    if (!edge || (graph_.value_at(*edge) && !is_known_float(result.inputs[i]))) continue;
    const std::string name = helper_name(result, "gradient");
    if (rule == GradientRule::kStraightThrough && i == 0 && inputs.back().edge) {
      edge = importer_.add_op(name, "tf._StraightThrough",
                              {edge_argument(inputs.back().edge), edge_argument(edge)});
    } else {
      edge = importer_.add_op(name, "tf._CustomGradient", {edge_argument(edge), reached});
      reached.edges = {*edge};  // It stands for all the inputs from here on.
    }
  }
  outputs.values = forward(result, result.inputs.size()).values;
  return outputs;
}

Outputs Scope::outputs_of(Translation& step) {
  const NodeDef& node = step.node;
  switch (role_of(node.op)) {
    case Role::kPlaceholder:
      return placeholder(step);
    case Role::kConstant:
      return constant(step);
    case Role::kNothing:
      return forward(step, 0);
    case Role::kFirstInput:
      return forward(step, 1);
    case Role::kAllInputs:
      return forward(step, step.inputs.size());
    case Role::kAssert:
      return assertion(step);
    case Role::kMerge:
      return added(graph_.add_merge(step.name, edges_of(step.inputs), step.after), step.marks);
    case Role::kCall:
      return call(step, function_of(step, "f"));
    case Role::kIf:
      return two_branches(step);
    case Role::kCase:
      return many_branches(step);
    case Role::kWhile:
      return functional_loop(step);
    case Role::kVariable:
      return unsupported(step, "no value: freeze the graph, or import its SavedModel");
    default:
      Function* function = importer_.function_named(node.op);
      if (!function) return op(step);
      Outputs outputs = call(step, *function);
      outputs.function = function;
      return outputs;
  }
}

Outputs Scope::added(Edge first, const Symbol& marks) const {
  const Node& node = graph_.nodes()[first.node];
  Outputs outputs{.done = marks, .is_op = node.kind == Node::Kind::kOp};
  outputs.done.edge = first;
  outputs.done.has_effect |= node.kind == Node::Kind::kUnsupported;
  for (uint32_t i = 0; i < node.outputs.size(); ++i) {
    outputs.values.emplace_back(outputs.done).edge = Edge{first.node, i};
  }
  return outputs;
}

Outputs Scope::unsupported(const Translation& step, std::string_view why) {
  const std::string op = text(step.node.op, " with ", why);
  return added(graph_.add_unsupported(step.name, op, edges_of(step.inputs)), step.marks);
}

Outputs Scope::forward(Translation& step, size_t count) {
  if (step.inputs.size() < count) fail(ErrorCode::kFormat, in_node(step.name), " has no input");
  step.inputs.resize(count);
  const auto is_string = [](const Symbol& symbol) { return !symbol.edge; };
  const bool can_be_fetched =
      !is_in_region_ && !is_a(step.node, "Enter") && !std::ranges::all_of(step.inputs, is_string);
  if (step.after.empty() && !can_be_fetched) {
    return {step.inputs, count == 0 ? Symbol() : step.inputs[0]};
  }
  std::vector<Edge> edges;
  for (const Symbol& input : step.inputs) {
    if (input.edge) edges.push_back(*input.edge);
  }
  // A string's place is held by another input, so that the outputs keep their numbers.
  for (size_t i = 0; !edges.empty() && i < count; ++i) {
    if (is_string(step.inputs[i])) edges.insert(edges.begin() + i, Edge(edges[0]));
  }
  Outputs outputs = added(graph_.add_forward(step.name, edges, step.after), step.marks);
  outputs.values.resize(count);
  for (size_t i = 0; i < count; ++i) {
    if (is_string(step.inputs[i])) outputs.values[i] = step.inputs[i];
  }
  return outputs;
}

Outputs Scope::placeholder(const Translation& step) try {
  if (depth_ > 0) fail(ErrorCode::kUnsupported, "a function or loop around it");
  const std::optional<DType> dtype = step.node.dtype("dtype");
  if (!dtype) fail(ErrorCode::kFormat, "a Placeholder needs the attribute 'dtype'");
  const std::optional<Message> message = step.node.message("shape", NodeDef::kShape);
  const std::optional<Shape> shape = message ? parse_shape(*message) : std::nullopt;
  // Before version 22, a shape without sizes meant that nothing was known.
  const bool is_old = importer_.producer_version > 0 && importer_.producer_version < 22;
  const NDArray type = !shape || (shape->empty() && is_old) ? NDArray::without_rank(*dtype)
                                                            : NDArray::without_data(*dtype, *shape);
  return added(graph_.add_placeholder(step.name, type), {});
} catch (const Error& error) {
  if (error.code() != ErrorCode::kUnsupported) rethrow_in(in_node(step.name));
  return unsupported(step, error.what());
}

Outputs Scope::constant(Translation& step) {
  NDArray value;
  try {
    const std::optional<Message> tensor = step.node.message("value", NodeDef::kTensor);
    if (!tensor) fail(ErrorCode::kFormat, "a Const needs the attribute 'value'");
    if (holds_strings(*tensor)) return {{Symbol{.string_constant = &step.node}}};
    value = parse_tensor(*tensor, importer_.source, importer_.budget);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kUnsupported) rethrow_in(in_node(step.name));
    return unsupported(step, error.what());
  }
  const bool is_gated = !step.after.empty();
  const Edge edge = graph_.add_constant(is_gated ? helper_name(step, "value") : step.name, value);
  if (may_be_weight(body_, step.node, value)) importer_.weights.push_back(edge.node);
  if (!is_gated) return added(edge, {});
  step.inputs = {{edge}};
  return forward(step, 1);
}

Edge Scope::gated_first_input(Translation& step) {
  if (step.inputs.empty()) fail(ErrorCode::kFormat, in_node(step.name), " has no input");
  const Edge first = edge_of(step.inputs[0]);
  if (step.after.empty()) return first;
  return graph_.add_forward(helper_name(step, "gate"), {first}, step.after);
}

Outputs Scope::assertion(Translation& step) {
  const Edge condition = gated_first_input(step);
  std::string message;
  NodeArgument shown{Arrays()};
  for (const Symbol& input : std::span(step.inputs).subspan(1)) {
    if (!input.edge) {
      const auto tensor = input.string_constant->message("value", NodeDef::kTensor);
      importer_.budget.spend(tensor->size());
      for (std::string_view part : parse_strings(*tensor)) message += text(part, " ");
    } else if (graph_.value_at(*input.edge)) {
      shown.edges.push_back(*input.edge);
    }
  }
  step.marks.has_effect = true;
  const Edge edge = importer_.add_op(
      step.name, "tf.Assert", {edge_argument(condition), shown, {std::string(trim(message))}});
  return added(edge, step.marks);
}

Outputs Scope::op(Translation& step) {
  const bool is_switch = is_a(step.node, "Switch") && step.inputs.size() == 2;
  if (is_switch && !step.inputs[0].edge) return {{step.inputs[0], step.inputs[0]}, step.inputs[1]};
  TensorFlowNode source(step.node);
  for (size_t i = 0; i < step.inputs.size(); ++i) {
    source.inputs.emplace_back(i == 0 ? gated_first_input(step) : edge_of(step.inputs[i]));
  }
  try {
    // Switch also passes on lists and variables.
    if (!is_switch) source.check_dtypes();
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kUnsupported) rethrow_in(in_node(step.name));
    const std::string_view why = op_types().has(source.type) ? error.what() : "";
    return added(add_unsupported(graph_, step.name, source, why), step.marks);
  }
  step.marks.has_effect |= has_effect(step.node.op);
  step.marks.may_be_dead |= is_switch;
  const bool gates_result = step.inputs.empty() && !step.after.empty();
  const std::string name = gates_result ? helper_name(step, "value") : step.name;
  Outputs outputs = added(op_types().add(graph_, name, source), step.marks);
  if (is_switch) outputs.done = step.inputs[1];
  if (!gates_result) return outputs;
  step.inputs = outputs.values;
  return forward(step, step.inputs.size());
}

}  // namespace nd::tensorflow
