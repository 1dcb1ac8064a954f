#pragma once

#include "import/tensorflow/saved_model/checkpoint.h"
#include "import/tensorflow/saved_model/meta_graph.h"
#include "import/tensorflow/saved_model/restore.h"

namespace nd::tensorflow {

/// A variable's value; or null, and what is unsupported about it.
struct VariableValue {
  NDArray array;
  std::string obstacle;
};

std::vector<uint32_t> variables_among(const Body& body, std::vector<uint32_t> nodes);

/// Adds a constant, or else an unsupported node.
Edge add_variable(Importer& importer, const NodeDef& node, const VariableValue& value);

/// What the checkpoint has for a model's variables, which are given by their places in its graph.
class SavedVariables {
 public:
  SavedVariables(const MetaGraph& model, std::string_view index, Uncompress uncompress,
                 const Shards& shards, Importer& importer);

  VariableValue value(uint32_t variable) const;
  bool is_trainable(uint32_t variable) const;

 private:
  using Names = std::unordered_map<std::string_view, uint32_t>;

  const Body& body_;
  const Shards& shards_;
  std::optional<Checkpoint> checkpoint_;
  std::vector<SavedTensor> sources_;
  std::string saved_objects_;
  Names trainable_keys_;
  Names trainable_nodes_;
};

}  // namespace nd::tensorflow
