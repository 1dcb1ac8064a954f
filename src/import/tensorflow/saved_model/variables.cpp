#include "import/tensorflow/saved_model/variables.h"

#include "core/error.h"
#include "import/tensorflow/op_types.h"
#include "import/tensorflow/tensor_proto.h"

namespace nd::tensorflow {
namespace {

constexpr std::string_view kObjectGraphKey = "_CHECKPOINTABLE_OBJECT_GRAPH";

using Names = std::unordered_map<std::string_view, uint32_t>;

/// TensorFlow 2 marks objects as trainable. The checkpoint's graph of objects, which are in the
/// same order, gives their keys.
Names trainable_keys(const Message& model_objects, std::string_view checkpoint_objects) {
  enum : uint8_t { kObject = 1, kVariable = 7, kTrainable = 3, kAttribute = 2, kKey = 3 };
  const std::vector<std::string_view> objects = Field::all(model_objects, kObject);
  const std::vector<std::string_view> saved = Field::all(checkpoint_objects, kObject);
  Names keys;
  for (uint32_t i = 0; i < std::min(objects.size(), saved.size()); ++i) {
    if (Field::last_integer(Message(objects[i]).at(kVariable), kTrainable) == 0) continue;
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
      parse_shape(variable.message("shape", NodeDef::kShape).value_or(Message())).value_or(Shape());
  if (dtype == value.dtype() && (shape.empty() || shapes_agree(shape, value.shape()))) return;
  fail(ErrorCode::kFormat, "the checkpoint has ", describe(value), " for ",
       dtype.value_or(value.dtype()), " ", shape, ": are the variables another model's?");
}

}  // namespace

std::vector<uint32_t> variables_among(const Body& body, std::vector<uint32_t> nodes) {
  std::erase_if(nodes, [&](uint32_t n) { return role_of(body.nodes()[n].op) != Role::kVariable; });
  return nodes;
}

Edge add_variable(Importer& importer, const NodeDef& node, const VariableValue& value) {
  const std::string name = importer.own_name(node.name);
  if (value.array) return importer.graph.add_constant(name, value.array);
  return importer.graph.add_unsupported(name, text(node.op, " with ", value.obstacle), {});
}

SavedVariables::SavedVariables(const MetaGraph& model, std::string_view index,
                               Uncompress uncompress, const Shards& shards, Importer& importer)
    : body_(importer.root),
      shards_(shards),
      sources_(body_.nodes().size()),
      trainable_nodes_(trainable_nodes(model)) {
  if (model.restore_op.empty()) return;
  checkpoint_.emplace(index, uncompress);
  sources_ = trace_restore(importer, model.restore_op);
  if (!checkpoint_->has(kObjectGraphKey)) return;
  saved_objects_ = checkpoint_->string(kObjectGraphKey, shards);
  trainable_keys_ = trainable_keys(model.objects, saved_objects_);
}

VariableValue SavedVariables::value(uint32_t variable) const try {
  const auto& [key, part] = sources_[variable];
  if (body_.nodes()[variable].op == "HashTableV2") return {{}, "no initializer"};
  if (key.empty()) return {{}, "no value in the checkpoint"};
  const NDArray array = checkpoint_->tensor(key, part, shards_);
  check_value(body_.nodes()[variable], array);
  return {array};
} catch (const Error& error) {
  if (error.code() == ErrorCode::kUnsupported) return {{}, error.what()};
  rethrow_in(text("variable '", body_.nodes()[variable].name, "'"));
}

bool SavedVariables::is_trainable(uint32_t variable) const {
  return trainable_keys_.contains(sources_[variable].key) ||
         trainable_nodes_.contains(body_.nodes()[variable].name);
}

}  // namespace nd::tensorflow
