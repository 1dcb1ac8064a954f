#pragma once

#include <memory>

#include "graph/graph.h"
#include "import/budget.h"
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
class Importer {
 public:
  Importer(GraphDef file, Graph& graph, int64_t max_iterations);

  /// Null if the library has none of that name.
  Function* function_named(std::string_view name);

  /// The function that a node calls, by its attribute or as its op type; null for any other node.
  Function* function_called_by(const NodeDef& node);

  /// The function that the library has as the gradient of a function or op type; empty if none.
  std::string_view gradient_of(std::string_view name) const;

  /// Keeps the name from every node of the file.
  void reserve(std::string_view name) { reserved_.emplace(name, 0); }
  /// The name, with a suffix if it is taken, or if it is made up and a node of the file has it.
  std::string unique_name(const std::string& name, bool is_made_up);

  /// Fails if calls have made too much out of a small file.
  void count_node(const NodeDef& node);

  Graph& graph;
  const Body root;
  const int64_t producer_version;
  const int64_t max_iterations;
  Budget budget;
  /// The constants that may be weights.
  std::vector<uint32_t> weights;
  /// While a main op is translated: by the node that stands for each variable, its value so far.
  std::unordered_map<uint64_t, Edge> variable_values;

 private:
  std::vector<std::pair<std::string_view, std::string_view>> library_;
  std::vector<std::unique_ptr<Function>> functions_;
  std::unordered_map<std::string_view, std::string_view> gradients_;
  std::unordered_map<std::string_view, uint32_t> function_places_;
  std::unordered_map<std::string_view, uint32_t> reserved_;
  uint32_t last_suffix_ = 0;
  size_t node_count_ = 0;
};

}  // namespace nd::tensorflow
