#include "import/tensorflow/saved_model/import.h"

#include "core/error.h"
#include "import/tensorflow/needed_values.h"
#include "import/tensorflow/op_types.h"
#include "import/tensorflow/saved_model/variables.h"
#include "import/tensorflow/tensor_proto.h"
#include "import/weights.h"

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
std::optional<NodeInput> tensor_of(const Body& body, std::string_view info) {
  NodeInput tensor(Field::last(info, kName));
  if (tensor.node.empty()) return std::nullopt;
  body.resolve(tensor, "signature");
  return tensor;
}

/// An input with a default is not cut off from the nodes that give it.
bool is_optional(const NodeDef& node) { return node.op == "PlaceholderWithDefault"; }

/// The variables between the signature's inputs and its outputs.
std::vector<uint32_t> needed_variables(const MetaGraph& model, const Body& body) {
  std::vector<Body::State> states(body.nodes().size());
  std::vector<uint32_t> variables;
  for (const auto& [name, info] : model.inputs) {
    const std::optional<NodeInput> tensor = tensor_of(body, info);
    if (!tensor || is_optional(body.nodes()[tensor->source])) continue;
    states[tensor->source] = Body::State::kDone;
  }
  for (const auto& [name, info] : model.outputs) {
    const std::optional<NodeInput> tensor = tensor_of(body, info);
    if (!tensor) continue;
    body.walk(
        tensor->source, [&](uint32_t n) -> Body::State& { return states[n]; },
        [&](uint32_t n) {
          if (role_of(body.nodes()[n].op) == Role::kVariable) variables.push_back(n);
        });
  }
  return variables;
}

void find_idle_variables(const MetaGraph& model, const std::vector<uint32_t>& variables,
                         Importer& importer, Scope& scope) {
  std::vector<NodeInput> outputs;
  for (const auto& [name, info] : model.outputs) {
    if (const auto tensor = tensor_of(importer.root, info)) outputs.push_back(*tensor);
  }
  const std::vector<bool> needed = needed_values(importer, importer.root, outputs);
  for (uint32_t n : variables) {
    if (needed[n]) continue;
    if (const auto edge = scope.require(n).done.edge) importer.idle_variables[edge->node] = false;
  }
}

Edge add_placeholder(Graph& graph, const std::string& name, std::string_view info,
                     const NodeDef& node) try {
  const int64_t code = Field::last_integer(info, kDType);
  const std::optional<DType> dtype = code != 0 ? parse_dtype(code) : node.dtype("dtype");
  if (!dtype) fail(ErrorCode::kFormat, "the signature's input '", name, "' has no dtype");
  const std::vector<std::string_view> shapes = Field::all(info, kShape);
  const std::optional<Shape> shape = shapes.empty() ? std::nullopt : parse_shape(shapes.back());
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
      value.edge = graph.add_unsupported(importer.unique_name(std::string(node.name), false),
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

void import_saved_model(const MetaGraph& model, std::string_view index, const Shards& shards,
                        Graph& graph, int64_t max_iterations) {
  Importer importer(parse(model), graph, max_iterations);
  Scope scope(importer);
  for (const auto& [name, info] : model.inputs) importer.reserve(name);
  for (const auto& [name, info] : model.outputs) importer.reserve(name);
  graph.set_lenient(true);
  bind_required_inputs(model, importer, scope);
  const std::vector<uint32_t> variables = needed_variables(model, importer.root);
  const std::vector<uint32_t> trainable =
      variables.empty() ? variables
                        : bind_variables(variables, model, index, shards, importer, scope);
  find_idle_variables(model, variables, importer, scope);
  bind_optional_inputs(model, importer, scope);
  const std::vector<Edge> outputs = add_outputs(model, importer, scope);
  graph.set_lenient(false);
  graph.declare({outputs, static_cast<uint32_t>(graph.nodes().size())});

  // Only a frozen model leaves its weights to be guessed.
  if (variables.empty()) mark_weights(graph, importer.weights);
  for (uint32_t n : trainable) {
    if (graph.can_be_variable(n)) graph.mark_weight(n);
  }
}

}  // namespace nd::tensorflow
