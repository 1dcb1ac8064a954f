#pragma once

#include "graph/graph.h"
#include "import/budget.h"

namespace nd {

using Edges = std::vector<Edge>;

/// How deep a model's calls, branches and loops may nest: importers recurse, and the stack is
/// small.
inline constexpr int kMaxNesting = 64;

/// The depth of a scope within one of that depth. Fails with code `limit` beyond kMaxNesting.
int one_deeper(int depth);

/// An edge as a node's argument, or an absent one.
inline NodeArgument edge_argument(std::optional<Edge> edge) {
  return edge ? NodeArgument{{}, {*edge}} : NodeArgument();
}

/// What an import needs whatever the format: unique names, limits on what a small file may expand
/// to, and regions. Each importer derives from it, and says which names its file uses.
class GraphBuilder {
 public:
  struct Limits {
    uint64_t file_bytes;
    /// How many of the nodes that count_nodes() sees are the file's own, and no expansion.
    uint64_t own_nodes = 0;
    /// For each loop, when it runs.
    int64_t max_iterations;
    /// A made-up name that is longer becomes "value" and a number. Names grow with every level of
    /// nesting, and every node inside repeats them.
    size_t max_name_length = SIZE_MAX;
  };

  /// Until finish(), a node whose inference fails is added all the same: see Graph::set_lenient.
  GraphBuilder(Graph& graph, const Limits& limits);
  virtual ~GraphBuilder() = default;
  GraphBuilder(const GraphBuilder&) = delete;
  GraphBuilder& operator=(const GraphBuilder&) = delete;

  /// Keeps the name from every node that this class names. The text must outlive the import.
  void reserve(std::string_view name) { reserved_.emplace(name, 0); }
  /// A name of the file's, with a suffix if it is taken.
  std::string own_name(std::string_view name);
  /// A name like that one, which no node has and none of the file's will take.
  std::string made_up_name(std::string_view stem);

  /// Fails with code `limit` once calls have made too many nodes out of a small file.
  void count_nodes(uint64_t count);

  /// The op of that registry name. Arguments at the end may be left out.
  Edge add_op(const std::string& name, std::string_view op, std::vector<NodeArgument> arguments);
  /// Every output of the node that the edge leaves.
  Edges outputs_of(Edge edge) const;

  /// A region of the nodes that `build` adds, with the results that it gives.
  uint32_t add_region(FunctionRef<Edges()> build);

  struct LoopVariable {
    /// The stem of its parameters' names.
    std::string name;
    Edge initial;
    /// What holds in every iteration; null if nothing is known.
    NDArray type;
  };
  /// Gives what the variables end as. Both functions take the variables of one iteration.
  Edges add_loop(std::string_view stem, const std::vector<LoopVariable>& variables,
                 FunctionRef<Edge(const Edges&)> condition, FunctionRef<Edges(const Edges&)> body);

  /// Declares the model's outputs, and marks those of `weights` that training could change.
  void finish(const Edges& outputs);

  Graph& graph;
  const Limits limits;
  Budget budget;
  /// The constants that may be weights.
  std::vector<uint32_t> weights;

 private:
  /// Whether the file's own graph gives a node or value that name.
  virtual bool file_has(std::string_view name) const = 0;

  bool is_taken(const std::string& name) const;
  std::string numbered_name(std::string_view stem);

  std::unordered_map<std::string_view, uint32_t> reserved_;
  uint32_t last_suffix_ = 0;
  uint64_t node_count_ = 0;
};

}  // namespace nd
