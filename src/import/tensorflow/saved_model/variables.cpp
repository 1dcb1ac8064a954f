#include "import/tensorflow/saved_model/variables.h"

#include "core/error.h"
#include "import/tensorflow/saved_model/restore.h"
#include "import/tensorflow/tensor_proto.h"

namespace nd::tensorflow {
namespace {

constexpr std::string_view kObjectGraphKey = "_CHECKPOINTABLE_OBJECT_GRAPH";

using Names = std::unordered_map<std::string_view, uint32_t>;

/// TensorFlow 2 marks objects as trainable. The checkpoint's graph of objects, which are in the
/// same order, gives their keys.
Names trainable_keys(std::string_view model_objects, std::string_view checkpoint_objects) {
  enum : uint8_t { kObject = 1, kVariable = 7, kTrainable = 3, kAttribute = 2, kKey = 3 };
  const std::vector<std::string_view> objects = Field::all(model_objects, kObject);
  const std::vector<std::string_view> saved = Field::all(checkpoint_objects, kObject);
  Names keys;
  for (uint32_t i = 0; i < std::min(objects.size(), saved.size()); ++i) {
    if (Field::last_integer(Field::last(objects[i], kVariable), kTrainable) == 0) continue;
    for (std::string_view attribute : Field::all(saved[i], kAttribute)) {
      keys.emplace(Field::last(attribute, kKey), i);
    }
  }
  return keys;
}

/// TensorFlow 1 keeps a collection of them.
Names trainable_nodes(const MetaGraph& model) {
  constexpr uint32_t kName = 1;
  Names nodes;
  for (std::string_view variable : model.trainable_variables) {
    nodes.emplace(NodeInput(Field::last(variable, kName)).node, 0);
  }
  return nodes;
}

void check_value(const NodeDef& variable, const NDArray& value) {
  const std::optional<DType> dtype = variable.dtype("dtype");
  // In old files, a shape without sizes may mean any shape.
  const Shape shape =
      parse_shape(variable.message("shape", NodeDef::kShape).value_or("")).value_or(Shape());
  if (dtype == value.dtype() && (shape.empty() || shapes_agree(shape, value.shape()))) return;
  fail(ErrorCode::kFormat, "the checkpoint has ", describe(value), " for ",
       dtype.value_or(value.dtype()), " ", shape, ": are the variables another model's?");
}

}  // namespace

std::vector<uint32_t> bind_variables(const std::vector<uint32_t>& variables, const MetaGraph& model,
                                     std::string_view index, const Shards& shards,
                                     Importer& importer, Scope& scope) {
  std::optional<Checkpoint> checkpoint;
  std::vector<SavedTensor> sources(importer.root.nodes().size());
  if (!model.restore_op.empty()) {
    checkpoint.emplace(index);
    sources = trace_restore(importer, model.restore_op);
  }
  const bool has_objects = checkpoint && checkpoint->has(kObjectGraphKey);
  const std::string objects = has_objects ? checkpoint->string(kObjectGraphKey, shards) : "";
  const Names keys = trainable_keys(model.objects, objects);
  const Names nodes = trainable_nodes(model);

  std::vector<uint32_t> trainable;
  for (uint32_t n : variables) {
    const NodeDef& node = importer.root.nodes()[n];
    const std::string name = importer.unique_name(std::string(node.name), false);
    const auto& [key, part] = sources[n];
    Edge edge{};
    try {
      if (key.empty()) fail(ErrorCode::kUnsupported, "no value in the checkpoint");
      const NDArray value = checkpoint->tensor(key, part, shards);
      check_value(node, value);
      edge = importer.graph.add_constant(name, value);
      if (keys.contains(key) || nodes.contains(node.name)) trainable.push_back(edge.node);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kUnsupported) rethrow_in(text("variable '", node.name, "'"));
      edge = importer.graph.add_unsupported(name, text(node.op, " with ", error.what()), {});
    }
    scope.bind(n, {{edge}});
  }
  return trainable;
}

}  // namespace nd::tensorflow
