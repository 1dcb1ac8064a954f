#pragma once

#include <memory>

#include "graph/graph.h"
#include "import/budget.h"
#include "import/tensorflow/body.h"

namespace nd::tensorflow {

struct Function {
  explicit Function(FunctionDef definition);

  Body body;
  size_t argument_count;
  std::vector<NodeInput> results;
  std::vector<NodeInput> effects;
  /// Whether a call of it is being translated.
  bool is_active = false;
  /// Kept by needed_values().
  std::optional<std::vector<bool>> needed_arguments;
};

/// What all the scopes of one import share.
class Importer {
 public:
  Importer(GraphDef file, Graph& graph, int64_t max_iterations);

  /// Null if the library has none of that name.
  Function* function_named(std::string_view name);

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
  /// The graph's nodes for the variables that no output is computed from, and whether each has been
  /// assigned so far.
  std::unordered_map<uint32_t, uint32_t> idle_variables;

 private:
  std::vector<std::pair<std::string_view, std::string_view>> library_;
  std::vector<std::unique_ptr<Function>> functions_;
  std::unordered_map<std::string_view, uint32_t> function_places_;
  std::unordered_map<std::string_view, uint32_t> reserved_;
  uint32_t last_suffix_ = 0;
  size_t node_count_ = 0;
};

}  // namespace nd::tensorflow
