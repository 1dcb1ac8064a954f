#pragma once

#include "graph/graph.h"
#include "import/onnx/model_proto.h"

namespace nd::onnx {

/// What all the scopes of one import share.
class Importer {
 public:
  Importer(Model parsed, ExternalFiles files, Graph& graph, int64_t max_iterations, Budget budget);

  /// Null if the model has no function of that key.
  Function* function_for(std::string_view key);

  /// A name like that one, which no node has and no value of the model's own graph will take.
  std::string made_up_name(std::string_view stem);

  /// Counts a body that a call brings in, and fails if they make too much out of a small file.
  void count_expansion(const Body& body);

  Model model;
  ExternalData files;
  Graph& graph;
  const int64_t max_iterations;
  Budget budget;
  /// The constants that may be weights.
  std::vector<uint32_t> weights;

 private:
  std::unordered_map<std::string_view, uint32_t> function_places_;
  uint32_t last_suffix_ = 0;
  uint64_t expansion_ = 0;
};

}  // namespace nd::onnx
