// Scope's calls, branches and loops.
#include <algorithm>

#include "core/error.h"
#include "import/tensorflow/scope.h"
#include "import/tensorflow/tensor_proto.h"

namespace nd::tensorflow {

/// A loop in either of TensorFlow's forms.
struct Scope::Loop {
  std::string name;
  Symbols initial;
  /// A variable that the step gives back unchanged is read from outside the loop.
  std::vector<bool> is_constant;
  /// TensorShapeProtos that the variables keep to, if the file has them.
  std::vector<std::string_view> shapes;
  FunctionRef<Edge(const Symbols&)> condition;
  FunctionRef<Symbols(const Symbols&)> step;
};

namespace {

NDArray variable_type(const NDArray& initial, const std::optional<Shape>& declared) {
  if (!initial || initial.is_list()) return initial;
  // A resource is declared as a scalar, whatever it holds.
  const bool fits = declared && initial.has_rank() && shapes_agree(initial.shape(), *declared);
  return fits ? NDArray::without_data(initial.dtype(), *declared)
              : NDArray::without_rank(initial.dtype());
}

}  // namespace

Function& Scope::function_named(std::string_view name) {
  Function* function = importer_.function_named(name);
  if (!function) fail(ErrorCode::kFormat, "the graph's library has no function '", name, "'");
  return *function;
}

Function& Scope::function_of(const Translation& step, std::string_view key) try {
  return function_named(step.node.function(key));
} catch (...) {
  rethrow_in(in_node(step.name));
}

Outputs Scope::inline_call(Function& function, const std::string& name, const Symbols& arguments,
                           bool opens_region) {
  if (arguments.size() != function.argument_count) {
    fail(ErrorCode::kFormat, in_node(name), " gives ", arguments.size(),
         " arguments to a function of ", function.argument_count);
  }
  if (function.is_active) fail(ErrorCode::kLimit, in_node(name), " calls a function recursively");
  const size_t edges = arguments.size() + function.results.size() + function.effects.size();
  importer_.budget.spend(name.size() + Budget::kEdgeBytes * edges);
  function.is_active = true;
  Scope inner(*this, function.body, name + "/", opens_region);
  for (uint32_t i = 0; i < arguments.size(); ++i) {
    Symbol argument = arguments[i];
    argument.may_be_dead = argument.has_effect = false;
    inner.bind(i, {argument});
  }
  const NodeDef node{"results", "IdentityN"};
  Translation results{node};
  for (const NodeInput& result : function.results) {
    results.marks.inherit(results.inputs.emplace_back(inner.value_of(result)));
  }
  for (const NodeInput& effect : function.effects) {
    const Symbol symbol = inner.value_of(effect);
    if (!symbol.edge || !symbol.has_effect) continue;
    results.marks.has_effect = true;
    results.after.push_back(*symbol.edge);
  }
  function.is_active = false;
  if (results.after.empty()) return {results.inputs, results.marks};
  results.name = importer_.made_up_name(name + "/results");
  return inner.forward(results, results.inputs.size());
}

Outputs Scope::call(Translation& step, Function& function) {
  const Outputs results = inline_call(function, step.name, step.inputs, false);
  for (const Symbol& input : step.inputs) {
    if (input.edge && input.may_be_dead) step.after.push_back(*input.edge);
  }
  if (results.values.empty() && results.done.matters()) step.after.push_back(*results.done.edge);
  step.marks.inherit(results.done);
  step.inputs = results.values;
  return forward(step, step.inputs.size());
}

Edge Scope::to_bool(const Translation& step, const Symbol& value) {
  const Edge edge = edge_of(value);
  const NDArray& x = graph_.value_at(edge);
  if (x && x.dtype() == DType::kBool && x.has_rank() && x.ndim() == 0) return edge;
  return importer_.add_op(helper_name(step, "truth"), "tf.ToBool", {edge_argument(edge)});
}

uint32_t Scope::branch(Translation& step, std::string_view role, Function& function) {
  return importer_.add_region([&] {
    const Symbols arguments(step.inputs.begin() + 1, step.inputs.end());
    const Outputs outputs = inline_call(function, text(step.name, "/", role), arguments, true);
    step.marks.has_effect |= outputs.done.has_effect;
    if (!outputs.values.empty()) return edges_of(outputs.values);
    Edges effects;
    if (outputs.done.matters()) effects.push_back(*outputs.done.edge);
    return Edges{graph_.add_forward(helper_name(step, "done"), {}, effects)};
  });
}

Outputs Scope::two_branches(Translation& step) {
  const Edge condition = to_bool(step, {gated_first_input(step)});
  const uint32_t if_true = branch(step, "then", function_of(step, "then_branch"));
  const uint32_t if_false = branch(step, "else", function_of(step, "else_branch"));
  return added(graph_.add_if(step.name, condition, if_true, if_false), step.marks);
}

/// Halves the branches at each level, so that many of them do not nest deeply.
Edge Scope::select_case(Translation& step, Edge index, std::span<const std::string_view> branches,
                        size_t first, const std::string& name) {
  const size_t half = std::max<size_t>(branches.size() / 2, 1);
  const Edge condition =
      importer_.add_op(helper_name(step, "is_early"), "tf._IsBelow",
                       {edge_argument(index), {static_cast<int64_t>(first + half)}});
  const auto region_for = [&](size_t start, size_t count) {
    if (count == 1) {
      constexpr uint32_t kName = 1;
      return branch(step, text("branch", first + start),
                    function_named(Field::last(branches[start], kName)));
    }
    return importer_.add_region([&] {
      return importer_.outputs_of(select_case(
          step, index, branches.subspan(start, count), first + start,
          helper_name(step, text("cases", first + start, "to", first + start + count - 1))));
    });
  };
  const uint32_t early = region_for(0, half);
  const uint32_t late =
      branches.size() == 1 ? region_for(0, 1) : region_for(half, branches.size() - half);
  return graph_.add_if(name, condition, early, late);
}

Outputs Scope::many_branches(Translation& step) {
  const std::vector<std::string_view> branches =
      step.node.messages("branches", NodeDef::kListedFunction);
  if (branches.empty()) fail(ErrorCode::kFormat, in_node(step.name), " has no branches");
  const Edge selected = select_case(step, gated_first_input(step), branches, 0, step.name);
  return added(selected, step.marks);
}

Symbols Scope::add_loop(const Loop& loop) {
  std::vector<uint32_t> carried;
  std::vector<GraphBuilder::LoopVariable> variables;
  for (uint32_t i = 0; i < loop.initial.size(); ++i) {
    if (loop.is_constant[i]) continue;
    carried.push_back(i);
    const Edge initial = edge_of(loop.initial[i]);
    const auto shape = i < loop.shapes.size() ? parse_shape(loop.shapes[i]) : std::nullopt;
    variables.push_back(
        {text(loop.name, "/value", i), initial, variable_type(graph_.value_at(initial), shape)});
  }
  const auto symbols_for = [&](const Edges& parameters) {
    Symbols values = loop.initial;
    for (Symbol& value : values) value.may_be_dead = value.has_effect = false;
    for (size_t k = 0; k < carried.size(); ++k) values[carried[k]] = {parameters[k]};
    return values;
  };
  const auto condition = [&](const Edges& parameters) {
    return loop.condition(symbols_for(parameters));
  };
  Symbol marks;
  const auto body = [&](const Edges& parameters) {
    const Symbols next = loop.step(symbols_for(parameters));
    Edges results;
    for (uint32_t i : carried) {
      marks.has_effect |= next[i].has_effect;
      marks.inherit(loop.initial[i]);
      results.push_back(edge_of(next[i]));
    }
    return results;
  };
  const Edges last = importer_.add_loop(loop.name + "/loop", variables, condition, body);
  Symbols ends = loop.initial;
  for (size_t k = 0; k < carried.size(); ++k) {
    ends[carried[k]] = marks;
    ends[carried[k]].edge = last[k];
  }
  return ends;
}

Outputs Scope::functional_loop(Translation& step) {
  Function& test = function_of(step, "cond");
  Function& body = function_of(step, "body");
  if (test.results.size() != 1 || body.results.size() != step.inputs.size()) {
    fail(ErrorCode::kFormat, in_node(step.name), " has a condition or body with the wrong results");
  }
  std::vector<bool> is_constant;
  for (uint32_t i = 0; i < step.inputs.size(); ++i) {
    is_constant.push_back(body.body.origin_of(body.results[i]).source == i);
    Symbol& input = step.inputs[i];
    if (is_constant[i] || step.after.empty()) continue;
    input.edge = graph_.add_forward(helper_name(step, "gate"), {edge_of(input)}, step.after);
  }
  const auto condition = [&](const Symbols& values) {
    return to_bool(step, inline_call(test, step.name + "/cond", values, true).values[0]);
  };
  const auto next = [&](const Symbols& values) {
    return inline_call(body, step.name + "/body", values, true).values;
  };
  step.inputs = add_loop({step.name, step.inputs, is_constant,
                          step.node.messages("output_shapes", NodeDef::kShape), condition, next});
  for (const Symbol& end : step.inputs) step.marks.inherit(end);
  return forward(step, step.inputs.size());
}

void Scope::leave_frame(const Frame& frame) {
  const std::vector<NodeDef>& nodes = body_.nodes();
  Symbols initial;
  std::vector<bool> is_constant(frame.variables.size());
  for (const Frame::Variable& variable : frame.variables) {
    initial.push_back(require(variable.enter).values[0]);
  }
  for (const auto& [node, i] : frame.switches) {
    const std::vector<NodeInput>& next = nodes[frame.variables[i].next_iteration].inputs;
    if (!next.empty() && body_.origin_of(next[0]).source == node) is_constant[i] = true;
  }
  const auto scope_with = [&](const Symbols& values) {
    Scope inner(*this, body_, prefix_, true);
    for (uint32_t enter : frame.enters) {
      Symbol value = require(enter).values[0];
      value.may_be_dead = value.has_effect = false;
      inner.bind(enter, {value});
    }
    for (size_t i = 0; i < values.size(); ++i) inner.bind(frame.variables[i].merge, {values[i]});
    return inner;
  };
  const auto condition = [&](const Symbols& values) {
    return edge_of(scope_with(values).require(*frame.condition).values[0]);
  };
  const auto next = [&](const Symbols& values) {
    Scope inner = scope_with(values);
    for (const auto& [node, i] : frame.switches) inner.bind(node, {values[i], values[i]});
    Symbols results;
    for (const Frame::Variable& variable : frame.variables) {
      results.push_back(inner.require(variable.next_iteration).values[0]);
    }
    return results;
  };
  const std::string_view condition_name = nodes[*frame.condition].name;
  const std::string name = text(prefix_, condition_name.substr(0, condition_name.rfind('/')));
  const Symbols ends = add_loop({name, initial, is_constant, {}, condition, next});

  for (const auto& [node, i] : frame.exits) {
    Translation step{nodes[node], name_for(nodes[node])};
    step.inputs = {ends[i]};
    step.marks.inherit(ends[i]);
    outputs_[node] = forward(step, 1);
    outputs_[node].state = Body::State::kDone;
  }
}

}  // namespace nd::tensorflow
