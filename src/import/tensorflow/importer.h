#pragma once

#include <memory>

#include "import/graph_builder.h"
#include "import/streamed_file.h"
#include "import/tensorflow/body.h"

namespace nd::tensorflow {

struct Function {
  explicit Function(FunctionDef definition);

  /// Where the result of that name stands among a call's outputs.
  uint32_t result_index(std::string_view name) const;

  Body body;
  size_t argument_count;
  std::vector<NodeInput> results;
  std::unordered_map<std::string_view, uint32_t> result_places;
  std::vector<NodeInput> effects;
  /// Whether a call of it is being translated.
  bool is_active = false;
  /// Kept by needed_values() and assigned_values().
  std::optional<std::vector<bool>> needed_arguments;
  std::optional<std::vector<bool>> assigned_arguments;
};

/// What all the scopes of one import share.
class Importer final : public GraphBuilder {
 public:
  /// `source` has the tensors that were taken out of the file, if any were.
  Importer(GraphDef file, Graph& graph, int64_t max_iterations, StreamedFile source = {});

  /// Null if the library has none of that name.
  Function* function_named(std::string_view name);

  /// The function that a node calls, by its attribute or as its op type; null for any other node.
  Function* function_called_by(const NodeDef& node);

  /// The function that the library has as the gradient of a function or op type; empty if none.
  std::string_view gradient_of(std::string_view name) const;

  /// Fails if calls have made too much out of a small file.
  void count_node(const NodeDef& node);

  const StreamedFile source;
  const Body root;
  const int64_t producer_version;
  /// For each variable that is assigned, by the node that stands for it: its value so far.
  std::unordered_map<uint64_t, Edge> variable_values;
  /// Whether that node is a tf._Handle of one of the graph's variables, which keeps the last value
  /// for the next run. A main op runs only once.
  bool keeps_values = false;

 private:
  bool file_has(std::string_view name) const override { return root.find(name).has_value(); }

  std::vector<std::pair<std::string_view, std::string_view>> library_;
  std::vector<std::unique_ptr<Function>> functions_;
  std::unordered_map<std::string_view, std::string_view> gradients_;
  std::unordered_map<std::string_view, uint32_t> function_places_;
};

}  // namespace nd::tensorflow
