#include "import/onnx/control_flow.h"

#include "array/elements.h"
#include "core/error.h"
#include "ops/sizes.h"

namespace nd::onnx {
namespace {

/// What one iteration gives.
struct Iteration {
  Edge goes_on;
  Edges carried;
  Edges collected;
};

/// The general form of Loop and Scan.
struct Repetition {
  std::optional<Edge> count;
  Edge condition;
  Edges initial;
  bool keeps_shapes;
  size_t collected_count;
  /// Takes the iteration's number, the condition and the carried values.
  FunctionRef<Iteration(const Edges&)> step;
};

/// A value of every iteration: their list, and the value as the body has it.
struct Collection {
  Edge list;
  Edge element;
};

struct Repeated {
  Edges last;
  std::vector<Collection> collections;
};

Edges part_of(const Edges& edges, size_t start, size_t end) {
  return {edges.data() + start, edges.data() + end};
}

Edges joined(Edges first, const Edges& second) {
  for (Edge edge : second) first.push_back(edge);
  return first;
}

/// What the file declares stands in for the sizes that are not inferred.
NDArray completed(const NDArray& inferred, const NDArray& declared) {
  if (!inferred || !inferred.has_rank()) return declared;
  if (!declared || !declared.has_rank() || !shapes_agree(inferred.shape(), declared.shape())) {
    return inferred;
  }
  return NDArray::without_data(inferred.dtype(), merge_shapes(inferred.shape(), declared.shape()));
}

class ControlFlow {
 public:
  ControlFlow(const Scope& scope, const OnnxNode& node)
      : scope_(scope),
        node_(node),
        importer_(scope.importer()),
        graph_(importer_.graph),
        containers_(importer_.containers) {}

  Edges add_if() {
    const Edge condition = node_.input(0);
    const uint32_t if_true = branch("then_branch");
    const uint32_t if_false = branch("else_branch");
    const Edges results =
        importer_.outputs_of(graph_.add_if(node_.name, condition, if_true, if_false));
    for (size_t i = 0; i < results.size(); ++i) {
      containers_.mark(results[i], containers_.at(graph_.regions()[if_true].results[i]));
    }
    return results;
  }

  /// As in onnxruntime, the body's condition ends the loop even if the node is given none.
  Edges add_loop() {
    Scope body(scope_, node_, "body");
    const Edges initial = inputs_from(2);
    const size_t carried = initial.size();
    check_body(body, 2 + carried, 1 + carried);
    // A value that starts as an optional may come back as what that holds, and then ends so.
    Dims wrapped;
    const auto step = [&](const Edges& values) {
      Edges results = body.translate_all(values);
      for (size_t i = 0; i < carried; ++i) {
        Edge& next = results[1 + i];
        if (!containers_.is_optional(initial[i]) || containers_.is_optional(next)) continue;
        next = add_wrapping(node_, name_for("optional"), next);
        wrapped.push_back(static_cast<int64_t>(i));
      }
      return Iteration{results[0], part_of(results, 1, 1 + carried),
                       part_of(results, 1 + carried, results.size())};
    };
    const std::vector<ValueInfo>& outputs = body.body().outputs;
    const std::optional<Edge> condition = optional_input(1);
    auto [results, collections] = repeat({optional_input(0), condition ? *condition : truth(),
                                          initial, false, outputs.size() - 1 - carried, step});
    for (int64_t i : wrapped) results[i] = add_unwrapping(node_, name_for("value"), results[i]);
    for (const Collection& collection : collections) {
      results.push_back(stacked(collection, {}, 0, false, &outputs[1 + results.size()]));
    }
    return results;
  }

  /// The body takes an element of each sequence, and each tensor whole.
  Edges add_sequence_map() {
    Scope body(scope_, node_, "body");
    const Edges inputs = inputs_from(0);
    check_body(body, inputs.size(), 1);
    Edges sequences{node_.input(0)};
    for (Edge input : inputs) {
      if (containers_.at(input)) sequences.push_back(input);
    }
    const auto step = [&](const Edges& values) {
      Edges arguments = inputs;
      for (Edge& argument : arguments) {
        if (!containers_.at(argument)) continue;
        argument = add(
            "SequenceAt",
            {edge_argument(argument), edge_argument(values[0]), {containers_.dtype_at(argument)}});
      }
      return Iteration{values[1], {}, body.translate_all(arguments)};
    };
    const Edge length = add("SequenceLength", {{{}, sequences}});
    Edges results;
    for (const auto& [list, element] :
         repeat({length, truth(), {}, true, body.body().outputs.size(), step}).collections) {
      results.push_back(containers_.mark_sequence(list, containers_.dtype_at(element)));
    }
    return results;
  }

  Edges add_scan() {
    const Edges inputs = inputs_from(0);
    const Dims axes = setting("scan_input_axes", scanned_count(inputs));
    const Edge length = add("_Length", {{{}, scanned(inputs)}, {axes}});
    return scan(inputs, axes, "scan_input_directions", length, length);
  }

  /// In opset 8 every value has a batch axis first, and each sequence may have its own length.
  Edges add_batched_scan() {
    const Edges inputs = inputs_from(1);
    const Dims first_axes = Dims::filled(scanned_count(inputs), 0);
    const Edge batch = add("_Length", {{{}, inputs}, {Dims::filled(inputs.size(), 0)}});
    const auto step = [&](const Edges& values) {
      Edges items;
      for (Edge input : inputs) items.push_back(item(input, values[0]));
      const Edge longest = add("_Length", {{{}, scanned(items)}, {first_axes}});
      const Edge length = optional_input(0) ? item(node_.input(0), values[0]) : longest;
      return Iteration{values[1], {}, scan(items, first_axes, "directions", length, longest)};
    };
    const size_t count = Scope(scope_, node_, "body").body().outputs.size();
    Edges results;
    for (const Collection& collection :
         repeat({batch, truth(), {}, true, count, step}).collections) {
      results.push_back(stacked(collection, batch, 0, false, nullptr));
    }
    return results;
  }

 private:
  std::string name_for(std::string_view part) const { return node_.part_name(part); }

  /// One of the ops in control.cpp or sequence.cpp of src/ops/onnx. Arguments at the end may be
  /// left out.
  Edge add(std::string_view type, std::vector<NodeArgument> arguments) {
    return importer_.add_op(name_for(type.substr(type[0] == '_' ? 1 : 0)), text("onnx.", type),
                            std::move(arguments));
  }

  Edge truth() { return graph_.add_constant(name_for("true"), scalar(1, DType::kBool)); }

  Edge item(Edge x, Edge index, int64_t axis = 0, std::optional<Edge> reversed_within = {}) {
    return add("_Item",
               {edge_argument(x), edge_argument(index), edge_argument(reversed_within), {axis}});
  }

  Edge stacked(const Collection& collection, std::optional<Edge> length, int64_t axis, bool reverse,
               const ValueInfo* declared) {
    const NDArray type = graph_.value_at(collection.element);
    const Value shape = shape_literal(type);
    const Value if_empty =
        declared ? shape_literal(completed(type, declared_type(declared->type))) : shape;
    if (!type)
      return graph_.add_unsupported(
          name_for("Stack"), text(node_.type, " with an unsupported body"), {collection.list});
    return add("_Stack", {edge_argument(collection.list),
                          edge_argument(length),
                          {type.dtype()},
                          {shape},
                          {if_empty},
                          {axis},
                          {reverse}});
  }

  std::optional<Edge> optional_input(size_t index) const {
    return index < node_.inputs.size() ? node_.inputs[index] : std::nullopt;
  }

  Edges inputs_from(size_t first) const {
    Edges edges;
    for (size_t i = first; i < node_.inputs.size(); ++i) edges.push_back(node_.input(i));
    return edges;
  }

  void check_body(const Scope& scope, size_t inputs, size_t fewest_outputs) const {
    const Body& body = scope.body();
    if (body.inputs.size() == inputs && body.outputs.size() >= fewest_outputs) return;
    fail(ErrorCode::kFormat, in_node(node_.name), ": expected a subgraph of ", inputs,
         " inputs and at least ", fewest_outputs, " outputs, got ", body.inputs.size(), " and ",
         body.outputs.size());
  }

  /// An attribute with a number for each of several values, all 0 by default.
  Dims setting(std::string_view key, size_t count) const {
    Dims values = node_.integers(key);
    if (values.empty()) return Dims::filled(count, 0);
    if (values.size() == count) return values;
    fail(ErrorCode::kFormat, in_node(node_.name), ": expected ", count, " values for ", key,
         ", got ", values.size());
  }

  size_t scanned_count(const Edges& inputs) const {
    const int64_t count = setting("num_scan_inputs", 1)[0];
    if (count > 0 && count <= std::ssize(inputs)) return count;
    fail(ErrorCode::kFormat, in_node(node_.name), ": expected num_scan_inputs from 1 to ",
         inputs.size(), ", got ", count);
  }

  Edges scanned(const Edges& inputs) const {
    return part_of(inputs, inputs.size() - scanned_count(inputs), inputs.size());
  }

  uint32_t branch(std::string_view key) {
    Scope body(scope_, node_, key);
    check_body(body, 0, 1);
    return importer_.add_region([&] { return body.translate_all({}); });
  }

  Repeated repeat(const Repetition& loop) {
    const Edge zero = graph_.add_constant(name_for("zero"), scalar(0, DType::kInt64));
    Edges initial = joined({zero, loop.condition}, loop.initial);
    const size_t first_list = initial.size();
    for (size_t i = 0; i < loop.collected_count; ++i) initial.push_back(add("_NewList", {}));
    std::vector<GraphBuilder::LoopVariable> variables;
    for (size_t i = 0; i < initial.size(); ++i) {
      NDArray type = graph_.value_at(initial[i]);
      const bool may_vary = i == 1 || (i > 1 && i < first_list && !loop.keeps_shapes);
      if (type && may_vary && !type.is_list()) type = NDArray::without_rank(type.dtype());
      variables.push_back({text(node_.name, "/value", i), initial[i], type});
    }
    const auto goes_on = [&](const Edges& values) {
      return add("_GoesOn",
                 {edge_argument(values[0]), edge_argument(values[1]), edge_argument(loop.count)});
    };
    Iteration step;
    const auto body = [&](const Edges& values) {
      for (size_t i = 0; i < first_list; ++i)
        containers_.mark(values[i], containers_.at(initial[i]));
      step = loop.step(part_of(values, 0, first_list));
      Edges next = joined({add("_Next", {edge_argument(values[0])}), step.goes_on}, step.carried);
      for (Edge element : step.collected) {
        next.push_back(
            add("_Append", {edge_argument(values[next.size()]), edge_argument(element)}));
      }
      return next;
    };
    const Edges ends = importer_.add_loop(node_.name + "/loop", variables, goes_on, body);
    for (size_t i = 0; i < first_list; ++i) containers_.mark(ends[i], containers_.at(initial[i]));
    Repeated result{part_of(ends, 2, first_list)};
    for (size_t i = first_list; i < ends.size(); ++i) {
      result.collections.push_back({ends[i], step.collected[i - first_list]});
    }
    return result;
  }

  /// Runs the body `length` times, and pads what it collects to `full_length`.
  Edges scan(const Edges& inputs, const Dims& axes, std::string_view directions_key, Edge length,
             Edge full_length) {
    Scope body(scope_, node_, "body");
    const size_t states = inputs.size() - axes.size();
    check_body(body, inputs.size(), states);
    const Dims directions = setting(directions_key, axes.size());
    const auto step = [&](const Edges& values) {
      Edges arguments = part_of(values, 2, values.size());
      for (size_t i = 0; i < axes.size(); ++i) {
        const auto within = directions[i] == 0 ? std::nullopt : std::optional(length);
        arguments.push_back(item(inputs[states + i], values[0], axes[i], within));
      }
      const Edges results = body.translate_all(arguments);
      return Iteration{values[1], part_of(results, 0, states),
                       part_of(results, states, results.size())};
    };
    const std::vector<ValueInfo>& outputs = body.body().outputs;
    const size_t count = outputs.size() - states;
    const Dims output_axes = setting("scan_output_axes", count);
    const Dims reversed = setting("scan_output_directions", count);
    auto [results, collections] =
        repeat({length, truth(), part_of(inputs, 0, states), true, count, step});
    for (size_t i = 0; i < count; ++i) {
      results.push_back(stacked(collections[i], full_length, output_axes[i], reversed[i] != 0,
                                &outputs[states + i]));
    }
    return results;
  }

  const Scope& scope_;
  const OnnxNode& node_;
  Importer& importer_;
  Graph& graph_;
  Containers& containers_;
};

}  // namespace

Edges add_control_flow(const Scope& scope, const OnnxNode& node, Role role) {
  constexpr int64_t kUnbatchedScan = 9;
  ControlFlow flow(scope, node);
  if (role == Role::kIf) return flow.add_if();
  if (role == Role::kLoop) return flow.add_loop();
  if (role == Role::kSequenceMap) return flow.add_sequence_map();
  return node.opset < kUnbatchedScan ? flow.add_batched_scan() : flow.add_scan();
}

}  // namespace nd::onnx
