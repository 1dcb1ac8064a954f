#include "import/onnx/scope.h"

#include "core/error.h"
#include "import/onnx/classical.h"
#include "import/onnx/control_flow.h"
#include "import/onnx/int4.h"
#include "import/onnx/op_types.h"
#include "import/onnx/text.h"

namespace nd::onnx {
namespace {

const BoundAttribute& subgraph_of(const OnnxNode& node, std::string_view key) {
  const BoundAttribute* attribute = node.find(key);
  if (attribute && attribute->value->graph) return *attribute;
  fail(ErrorCode::kFormat, in_node(node.name), ": ", node.type, " needs a graph for '", key, "'");
}

/// Exporters also store a formula's numbers as initializers, under names that they make up.
bool may_be_weight(std::string_view name, const NDArray& value) {
  if (value.size() != 1) return true;
  const auto has = [&](std::string_view part) { return name.find(part) != std::string_view::npos; };
  if (name.starts_with("val_") || has("const") || has("Const") || has("scalar_tensor"))
    return false;
  return value.ndim() > 0 || !(has("/") || has(":") || has("eps"));
}

int depth_within(int depth, const OnnxNode& node) try { return one_deeper(depth); } catch (...) {
  rethrow_in(in_node(node.name));
}

Edge add_operator(OnnxNode& node) {
  Graph& graph = node.importer().graph;
  if (!bind_int4_inputs(graph, node))
    return add_unsupported(graph, node.name, node, "a 4-bit input");
  std::optional<Edge> added = add_classical_op(node);
  if (!added && reads_text(node)) return add_text_op(node);
  if (!added) added = add_optional_op(node);
  if (!added) {
    added = op_types().add(graph, node.name, node);
    note_sequence(node, *added);
  }
  note_class_labels(node, *added);
  return *added;
}

}  // namespace

Scope::Scope(Importer& importer)
    : importer_(importer), body_(importer.model.graph), opset_(importer.model.opset.value_or(1)) {}

Scope::Scope(const Scope& around, const OnnxNode& node, std::string_view attribute)
    : importer_(around.importer_),
      body_(*subgraph_of(node, attribute).value->graph),
      outer_(subgraph_of(node, attribute).home),
      call_(outer_->call_),
      function_(outer_->function_),
      opset_(outer_->opset_),
      depth_(depth_within(around.depth_, node)),
      prefix_(text(node.name, "/", attribute, "/")) {
  // A graph that comes as an attribute of a call is no part of the function that was counted.
  if (node.is_reference(attribute)) importer_.count_expansion(body_);
}

Scope::Scope(const Scope& around, const OnnxNode& call, const Function& function)
    : importer_(around.importer_),
      body_(function.body),
      call_(&call),
      function_(&function),
      opset_(function.opset.value_or(around.opset_)),
      depth_(depth_within(around.depth_, call)),
      prefix_(call.name + "/") {
  importer_.count_expansion(body_);
}

std::string Scope::name_for(std::string_view value) const {
  return is_root() ? std::string(value) : importer_.made_up_name(text(prefix_, value));
}

std::optional<Edge> Scope::find(std::string_view name, const NodeProto* reader) const {
  if (name.empty()) return std::nullopt;
  importer_.budget.spend(name.size());
  for (const Scope* scope = this; scope; scope = scope->outer_) {
    if (const std::optional<uint32_t> slot = scope->body_.slot_of(name))
      return scope->values_[*slot];
  }
  fail(ErrorCode::kFormat, reader ? in_node(reader->label()) + " reads" : "a graph's output is",
       " '", name, "', which nothing defines");
}

std::optional<BoundAttribute> Scope::bound(const Attribute& attribute) const {
  if (attribute.reference.empty()) return {{attribute.name, &attribute, this}};
  if (!call_) {
    fail(ErrorCode::kFormat, "attribute '", attribute.name, "' is a reference outside a function");
  }
  if (const BoundAttribute* given = call_->find(attribute.reference)) {
    return {{attribute.name, given->value, given->home}};
  }
  for (const Attribute& value : function_->defaults) {
    if (value.name == attribute.reference) return {{attribute.name, &value, this}};
  }
  return std::nullopt;
}

Edge Scope::add_source(const std::string& name, std::string_view kind,
                       FunctionRef<NDArray()> read) try {
  const NDArray x = read();
  Graph& graph = importer_.graph;
  return x.has_data() ? graph.add_constant(name, x) : graph.add_placeholder(name, x);
} catch (const Error& error) {
  if (error.code() != ErrorCode::kUnsupported) rethrow_in(text(kind, " '", name, "'"));
  return importer_.graph.add_unsupported(name, text(kind, " with ", error.what()), {});
}

NDArray Scope::open_input_type(std::string_view name) const {
  // Before this version, every initializer had to be listed as an input.
  constexpr int64_t kDefaultsVersion = 4;
  const uint32_t place = body_.slots.at(name);
  if (!is_root() || place >= body_.inputs.size() || importer_.model.ir_version < kDefaultsVersion) {
    return {};
  }
  const NDArray type = declared_type(body_.inputs[place].type);
  return type && (!type.has_rank() || type.shape().contains(kUnknown)) ? type : NDArray();
}

std::optional<Edge> Scope::add_int4(const std::string& name, std::string_view kind,
                                    const Tensor& tensor) {
  const std::optional<Int4Type> type = tensor.int4_type();
  if (!type) return std::nullopt;
  const Edge bytes = add_source(importer_.made_up_name(name + "/packed"), kind, [&] {
    return tensor.read_packed(importer_.files, importer_.budget);
  });
  return add_unpacking(importer_, name, bytes, *type);
}

Edge Scope::add_initializer(const Tensor& tensor) {
  Graph& graph = importer_.graph;
  const std::string name = name_for(tensor.name());
  if (const std::optional<Edge> levels = add_int4(name, "initializer", tensor)) return *levels;
  if (const std::optional<TextTensor> words = tensor.text())
    return add_text(importer_, name, *words);
  const NDArray type = open_input_type(tensor.name());
  const Edge value =
      add_source(type ? importer_.made_up_name(name + "/default") : name, "initializer",
                 [&] { return tensor.read(importer_.files, importer_.budget); });
  const NDArray& x = graph.value_at(value);
  if (x && may_be_weight(tensor.name(), x)) importer_.weights.push_back(value.node);
  if (!type) return value;
  return importer_.add_op(name, "onnx._Default", {edge_argument(value), {shape_literal(type)}});
}

OptionalEdges Scope::translate(const OptionalEdges& arguments) {
  values_.assign(body_.slots.size(), std::nullopt);
  std::ranges::copy(arguments, values_.begin());
  for (const Tensor& tensor : body_.initializers) {
    std::optional<Edge>& value = slot(tensor.name());
    if (value) continue;
    value = add_initializer(tensor);
  }
  for (uint32_t i = 0; is_root() && i < body_.inputs.size(); ++i) {
    const ValueInfo& input = body_.inputs[i];
    if (values_[i]) continue;
    const Edge value =
        add_source(name_for(input.name), "input", [&] { return parse_input_type(input.type); });
    if (StatedType(input.type).code == kStringCode)
      importer_.labels.mark(value, LabelLists::kShared);
    values_[i] = value;
  }
  for (uint32_t n : body_.order) add_node(body_.nodes[n]);
  OptionalEdges outputs;
  for (const ValueInfo& output : body_.outputs) outputs.push_back(find(output.name, nullptr));
  return outputs;
}

Edges Scope::translate_all(const Edges& arguments) {
  Edges outputs;
  for (const std::optional<Edge>& output : translate({arguments.begin(), arguments.end()})) {
    if (!output) {
      fail(ErrorCode::kFormat, "the output '", body_.outputs[outputs.size()].name,
           "' has no value");
    }
    if (is_int4(importer_.graph, *output)) {
      fail(ErrorCode::kUnsupported, "a subgraph gives the 4-bit tensor '",
           body_.outputs[outputs.size()].name, "'");
    }
    const bool loses_labels = !is_root() && importer_.labels.list_of(*output);
    outputs.push_back(loses_labels ? importer_.graph.add_unsupported(
                                         name_for("text"), "subgraph with a text output", {*output})
                                   : *output);
  }
  return outputs;
}

void Scope::add_node(const NodeProto& proto) {
  OnnxNode node(importer_, proto);
  const bool has_first = !proto.outputs.empty() && !proto.outputs[0].empty();
  node.name =
      has_first ? name_for(proto.label()) : importer_.made_up_name(text(prefix_, proto.label()));
  node.type = proto.type;
  node.opset = opset_;
  for (std::string_view input : proto.inputs) node.inputs.push_back(find(input, &proto));
  while (!node.inputs.empty() && !node.inputs.back()) node.inputs.pop_back();
  for (const Attribute& attribute : proto.attributes) {
    const std::optional<BoundAttribute> value = bound(attribute);
    if (!value) continue;
    // A subgraph's nodes count for themselves.
    if (!value->value->graph) importer_.budget.spend(value->value->message.size());
    node.add_attribute(*value);
  }

  const OptionalEdges results = results_of(node);
  Graph& graph = importer_.graph;
  for (size_t i = 0; i < proto.outputs.size(); ++i) {
    if (proto.outputs[i].empty()) continue;
    std::optional<Edge>& value = slot(proto.outputs[i]);
    const std::string name = i == 0 ? node.name : name_for(proto.outputs[i]);
    if (i >= results.size()) {
      value = add_unsupported(graph, name, node, text(i + 1, " outputs"));
    } else if (results[i]) {
      value =
          graph.name_of(*results[i]) == name ? *results[i] : graph.add_forward(name, {*results[i]});
    }
  }
}

OptionalEdges Scope::results_of(OnnxNode& node) {
  Graph& graph = importer_.graph;
  const NodeProto& proto = node.proto;
  const auto outputs_of = [&](Edge first) {
    const Node& added = graph.nodes()[first.node];
    const bool has_any = added.kind == Node::Kind::kUnsupported;
    OptionalEdges edges(has_any ? proto.outputs.size() : added.outputs.size());
    for (uint32_t i = 0; i < edges.size(); ++i) edges[i] = Edge{first.node, i};
    return edges;
  };
  const Role role = role_of(node.type);
  if (!proto.domain.empty() || (role == Role::kOp && !op_types().has(node.type))) {
    const std::string key = Function::key_of(proto.domain, proto.type, proto.overload);
    if (Function* function = importer_.function_for(key)) return inline_call(node, *function);
    node.type = key;
    const Edge added = add_operator(node);
    node.type = proto.type;
    return outputs_of(added);
  }
  check_opset(node.type, opset_);
  switch (role) {
    case Role::kConstant:
      if (const std::optional<TextTensor> words = node.constant_text()) {
        return {add_text(importer_, node.name, *words)};
      }
      if (const std::optional<Tensor> tensor = node.constant_tensor()) {
        if (const std::optional<Edge> levels = add_int4(node.name, "Constant", *tensor))
          return {levels};
      }
      return {add_source(node.name, "Constant", [&] { return node.constant(); })};
    case Role::kIdentity:
      return {node.input(0)};
    case Role::kOp:
      return outputs_of(add_operator(node));
    default:
      if (!bind_int4_inputs(graph, node) || reads_text(node)) return outputs_of(add_operator(node));
      const Edges edges = add_control_flow(*this, node, role);
      return {edges.begin(), edges.end()};
  }
}

OptionalEdges Scope::inline_call(const OnnxNode& node, Function& function) {
  const Body& body = function.body;
  if (node.inputs.size() > body.inputs.size() || node.proto.outputs.size() > body.outputs.size()) {
    fail(ErrorCode::kFormat, in_node(node.name), " has more inputs or outputs than the function '",
         function.key, "'");
  }
  if (function.is_active) {
    fail(ErrorCode::kLimit, in_node(node.name), " calls the function '", function.key,
         "' recursively");
  }
  function.is_active = true;
  OptionalEdges results = Scope(*this, node, function).translate(node.inputs);
  function.is_active = false;
  return results;
}

}  // namespace nd::onnx
