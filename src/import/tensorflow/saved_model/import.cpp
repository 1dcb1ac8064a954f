#include "import/tensorflow/saved_model/import.h"

#include "core/error.h"
#include "import/tensorflow/needed_values.h"
#include "import/tensorflow/saved_model/main_op.h"
#include "import/tensorflow/scope.h"
#include "import/tensorflow/tensor_proto.h"
#include "primitives/convert.h"

namespace nd::tensorflow {
namespace {

/// Follows the name of an output that an input has too. Shared with web/lib/graph/samediff.ts.
constexpr const char* kOutputSuffix = ":output";
constexpr const char* kComposite = "a sparse or ragged value of the signature";
constexpr uint32_t kMaxFedOutput = 1024;

enum TensorInfoField : uint8_t { kName = 1, kDType = 2, kShape = 3 };

GraphDef parse(const MetaGraph& model) try { return GraphDef(model.graph_def); } catch (...) {
  rethrow_in("saved_model.pb");
}

/// Nothing for a sparse or ragged value, which is several tensors.
std::optional<NodeInput> tensor_of(const Body& body, const Message& info) {
  NodeInput tensor(Field::last(info, kName));
  if (tensor.node.empty()) return std::nullopt;
  body.resolve(tensor, "signature");
  return tensor;
}

/// An input with a default is not cut off from the nodes that give it.
bool is_optional(const NodeDef& node) { return node.op == "PlaceholderWithDefault"; }

std::vector<NodeInput> output_tensors(const MetaGraph& model, const Body& body) {
  std::vector<NodeInput> outputs;
  for (const auto& [name, info] : model.outputs) {
    if (const auto tensor = tensor_of(body, info)) outputs.push_back(*tensor);
  }
  return outputs;
}

/// The nodes between the signature's inputs and its outputs.
std::vector<uint32_t> signature_nodes(const MetaGraph& model, const Body& body) {
  std::vector<Body::State> states(body.nodes().size());
  for (const auto& [name, info] : model.inputs) {
    const std::optional<NodeInput> tensor = tensor_of(body, info);
    if (!tensor || is_optional(body.nodes()[tensor->source])) continue;
    states[tensor->source] = Body::State::kDone;
  }
  std::vector<uint32_t> nodes;
  for (const NodeInput& output : output_tensors(model, body)) {
    for (uint32_t n : body.reach(output.source, states)) nodes.push_back(n);
  }
  return nodes;
}

/// Makes a constant of each variable among those nodes, and marks the trainable ones. One that is
/// assigned stays a variable, or is left out if no output is computed from it.
void bind_variables(const MetaGraph& model, const std::vector<uint32_t>& nodes,
                    const SavedVariables& saved, Importer& importer, Scope& scope) {
  const Body& body = importer.root;
  const std::vector<bool> needed = needed_values(importer, body, output_tensors(model, body));
  const std::vector<bool> assigned = assigned_values(importer, body, nodes);
  const std::vector<uint32_t> variables = variables_among(body, nodes);
  const auto initialized = run_main_op(model, importer, saved, variables);
  for (uint32_t n : variables) {
    if (assigned[n] && !needed[n]) {
      scope.bind(n, {{.is_left_out = true}});
      continue;
    }
    const auto found = initialized.find(n);
    const VariableValue value = found == initialized.end() ? saved.value(n) : found->second;
    if (assigned[n] && value.array) {
      const std::string name = importer.own_name(body.nodes()[n].name);
      const Edge variable = importer.graph.add_variable(name, copy(value.array));
      const Edge handle = importer.add_op(importer.made_up_name(name + "/handle"), "tf._Handle",
                                          {edge_argument(variable)});
      importer.variable_values[handle.node] = variable;
      importer.keeps_values = true;
      scope.bind(n, {{handle}});
      continue;
    }
    const Edge edge = add_variable(importer, body.nodes()[n], value);
    if (saved.is_trainable(n) && importer.graph.can_be_variable(edge.node)) {
      importer.graph.mark_weight(edge.node);
    }
    scope.bind(n, {{edge}});
  }
}

Edge add_placeholder(Graph& graph, const std::string& name, const Message& info,
                     const NodeDef& node) try {
  const int64_t code = Field::last_integer(info, kDType);
  const std::optional<DType> dtype = code != 0 ? parse_dtype(code) : node.dtype("dtype");
  if (!dtype) fail(ErrorCode::kFormat, "the signature's input '", name, "' has no dtype");
  const std::optional<Message> declared = info.find(kShape);
  const std::optional<Shape> shape = declared ? parse_shape(*declared) : std::nullopt;
  return graph.add_placeholder(
      name, shape ? NDArray::without_data(*dtype, *shape) : NDArray::without_rank(*dtype));
} catch (const Error& error) {
  if (error.code() != ErrorCode::kUnsupported) throw;
  return graph.add_unsupported(name, text("Placeholder with ", error.what()), {});
}

/// In TensorFlow 1 an input may be any output of any node, such as an iterator's.
void bind_required_inputs(const MetaGraph& model, Importer& importer, Scope& scope) {
  Graph& graph = importer.graph;
  std::unordered_map<uint32_t, Outputs> fed;
  for (const auto& [key, info] : model.inputs) {
    const std::optional<NodeInput> tensor = tensor_of(importer.root, info);
    const std::string name(key);
    if (!tensor) graph.add_unsupported(name, kComposite, {});
    if (!tensor || is_optional(importer.root.nodes()[tensor->source])) continue;
    if (tensor->output > kMaxFedOutput) fail(ErrorCode::kFormat, "input '", name, "' is invalid");
    Symbols& values = fed[tensor->source].values;
    while (values.size() <= tensor->output) values.emplace_back();
    std::optional<Edge>& edge = values[tensor->output].edge;
    if (edge) fail(ErrorCode::kUnsupported, "input '", name, "' is the same tensor as another");
    edge = add_placeholder(graph, name, info, importer.root.nodes()[tensor->source]);
  }
  for (auto& [n, outputs] : fed) {
    const NodeDef& node = importer.root.nodes()[n];
    for (Symbol& value : outputs.values) {
      if (value.edge) continue;
      value.edge = graph.add_unsupported(importer.own_name(node.name),
                                         text(node.op, " with an output that is not fed"), {});
    }
    scope.bind(n, outputs.values);
  }
}

void bind_optional_inputs(const MetaGraph& model, Importer& importer, Scope& scope) {
  for (const auto& [key, info] : model.inputs) {
    const std::optional<NodeInput> tensor = tensor_of(importer.root, info);
    if (!tensor || !is_optional(importer.root.nodes()[tensor->source])) continue;
    const Edge fallback = scope.edge_of(scope.value_of(*tensor));
    scope.bind(tensor->source, {{importer.graph.add_forward(std::string(key), {fallback})}});
  }
}

std::vector<Edge> add_outputs(const MetaGraph& model, Importer& importer, Scope& scope) {
  Graph& graph = importer.graph;
  std::vector<Edge> outputs;
  for (const auto& [key, info] : model.outputs) {
    const std::optional<NodeInput> tensor = tensor_of(importer.root, info);
    const std::string name = text(key, graph.has_name(std::string(key)) ? kOutputSuffix : "");
    outputs.push_back(tensor ? graph.add_forward(name, {scope.edge_of(scope.value_of(*tensor))})
                             : graph.add_unsupported(name, kComposite, {}));
  }
  return outputs;
}

}  // namespace

void import_saved_model(const MetaGraph& model, std::string_view index, Uncompress uncompress,
                        const Shards& shards, Graph& graph, int64_t max_iterations) {
  Importer importer(parse(model), graph, max_iterations);
  Scope scope(importer);
  for (const auto& [name, info] : model.inputs) importer.reserve(name);
  for (const auto& [name, info] : model.outputs) importer.reserve(name);
  bind_required_inputs(model, importer, scope);
  const std::vector<uint32_t> nodes = signature_nodes(model, importer.root);
  const bool is_frozen = variables_among(importer.root, nodes).empty();
  if (!is_frozen) {
    bind_variables(model, nodes, SavedVariables(model, index, uncompress, shards, importer),
                   importer, scope);
  }
  bind_optional_inputs(model, importer, scope);
  const std::vector<Edge> outputs = add_outputs(model, importer, scope);
  // Only a frozen model leaves its weights to be guessed.
  if (!is_frozen) importer.weights.clear();
  importer.finish(outputs);
}

}  // namespace nd::tensorflow
