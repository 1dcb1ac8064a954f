#pragma once

#include "import/graph_builder.h"
#include "import/onnx/containers.h"
#include "import/onnx/labels.h"
#include "import/onnx/model_proto.h"

namespace nd::onnx {

/// What all the scopes of one import share.
class Importer final : public GraphBuilder {
 public:
  Importer(Model parsed, ExternalData files, Graph& graph, int64_t max_iterations,
           uint64_t file_bytes);

  /// Null if the model has no function of that key.
  Function* function_for(std::string_view key);

  /// Counts a body that a call brings in, and fails if they make too much out of a small file.
  void count_expansion(const Body& body);

  Model model;
  ExternalData files;
  LabelLists labels{graph};
  Containers containers{graph};

 private:
  bool file_has(std::string_view name) const override;

  std::unordered_map<std::string_view, uint32_t> function_places_;
};

}  // namespace nd::onnx
