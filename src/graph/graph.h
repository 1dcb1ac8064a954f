#pragma once

#include <array>
#include <deque>
#include <optional>
#include <string>
#include <unordered_map>

#include "core/function_ref.h"
#include "ops/registry/registry.h"

namespace nd {

/// One output of a node.
struct Edge {
  uint32_t node;
  uint32_t output = 0;

  uint64_t key() const { return (uint64_t{node} << 32) | output; }
  friend bool operator==(Edge, Edge) = default;
};

/// What a node passes for one parameter: a literal, or the values of edges. Only a parameter that
/// takes a list of arrays has several.
struct NodeArgument {
  Value literal;
  std::vector<Edge> edges;
};

struct Node {
  /// bindings/generator/enums.js reads this.
  enum class Kind : uint8_t {
    kPlaceholder,
    kConstant,
    kVariable,
    kOp,
    kUnsupported,
    kParameter,
    kIf,
    kWhile,
    /// Gives the edges of its first argument again, once those of its second have run. With none
    /// to give, it has one output, which only says that they have.
    kForward,
    /// Gives whichever of its inputs was computed, and that one's position. The edges of its
    /// second argument run first.
    kMerge,
    /// Runs one region, and gives its results, then the gradient of the first for each parameter.
    kGradient,
  };

  std::string name;
  Kind kind;
  /// The dtype and shape of each output. Constants and variables have data, and so have the small
  /// results that follow from constants alone. Null from an unsupported node on.
  Arrays outputs;
  const RegisteredOp* op = nullptr;
  std::vector<NodeArgument> arguments;
  /// The op type of an unsupported node, as its framework names it.
  std::string foreign_op;
  /// The region that it stands in.
  uint32_t region = 0;
  /// The two regions that a kIf or kWhile node runs, or a kGradient's and 0. Its arguments are its
  /// own inputs, with a loop's limit as their literal, and then what each of these regions
  /// captures.
  std::array<uint32_t, 2> blocks{};
  /// Whether a constant is one of an imported model's weights.
  bool is_weight = false;
  /// For an output without data, its elements with kUnknown among them, if inference knows some:
  /// see partial_values.h. It may be shorter than `outputs`.
  std::vector<Dims> partial_values;
};

/// The nodes of a branch, or of a loop's condition or body. They may read the values of the regions
/// around them, but only their results leave. Region 0 is the graph itself.
struct Region {
  uint32_t parent = 0;
  uint32_t first_node = 0;
  uint32_t end_node = 0;
  bool is_open = true;
  /// The node that runs it.
  std::optional<uint32_t> owner;
  std::vector<Edge> parameters;
  std::vector<Edge> captures;
  std::vector<Edge> results;
};

/// Nodes in an order in which they can run: each stands after those that it reads.
class Graph {
 public:
  const std::deque<Node>& nodes() const { return nodes_; }
  const std::vector<Region>& regions() const { return regions_; }
  const NDArray& value_at(Edge edge) const;

  /// Fails unless the value exists and stands in that region or one around it.
  void check_visible(Edge edge, uint32_t region) const;

  Edge add_placeholder(const std::string& name, const NDArray& type);
  /// Constants and variables keep the array itself, which nothing else may write.
  Edge add_constant(const std::string& name, const NDArray& value);
  Edge add_variable(const std::string& name, const NDArray& value);
  /// Infers the node's outputs, and adds nothing if that fails. A node that draws from a fast
  /// generator spawns its own.
  Edge add_op(const std::string& name, const RegisteredOp& op, std::vector<NodeArgument> arguments);
  /// A node that cannot run. Those after it can, if its outputs are fed.
  Edge add_unsupported(const std::string& name, std::string foreign_op, std::vector<Edge> inputs);

  Edge add_forward(const std::string& name, std::vector<Edge> inputs, std::vector<Edge> after = {});
  Edge add_merge(const std::string& name, const std::vector<Edge>& inputs, std::vector<Edge> after);

  /// While set, a node whose inference fails is added all the same, and fails the runs that reach
  /// it. A model may hold such nodes in a branch that is never taken.
  void set_lenient(bool lenient) { is_lenient_ = lenient; }

  /// Nodes that compute go into the new region until it ends.
  uint32_t begin_region();
  /// An input of the current region, of that type. The type may be null.
  Edge add_parameter(const std::string& name, const NDArray& type);
  /// The region ends even if this fails.
  void end_region(std::vector<Edge> results);

  /// Runs one of two regions without parameters, and gives its results.
  Edge add_if(const std::string& name, Edge condition, uint32_t if_true, uint32_t if_false);
  /// Replaces the values by the body's results for as long as the condition's is true.
  Edge add_while(const std::string& name, std::vector<Edge> initial, uint32_t condition,
                 uint32_t body, int64_t max_iterations);

  /// Gives the region's results for the inputs, then the gradients of the first, a float scalar.
  Edge add_gradient(const std::string& name, std::vector<Edge> inputs, uint32_t function);

  /// Puts a random node at that place in its stream.
  void set_stream(uint32_t node, const RandomStream::State& state);

  /// Adds copies of another graph's nodes, regions and declared outputs to a graph that has no
  /// regions yet. `stand_ins` has, for each of its nodes, any node here that takes its place.
  void append(const Graph& other, const std::vector<std::optional<uint32_t>>& stand_ins);

  /// Takes back the latest nodes and regions, leaving that many.
  void truncate(size_t nodes, size_t regions);

  bool has_name(const std::string& name) const { return node_named_.contains(name); }
  /// `stem`, or `stem_1` and so on if that is taken.
  std::string unused_name(std::string_view stem);

  /// "node" or "node:output".
  Edge find(std::string_view name) const;
  std::string name_of(Edge edge) const;

  std::vector<Edge> nodes_of_kind(Node::Kind kind) const;
  /// Those declared, then the outputs that no node reads, of later nodes that compute something.
  std::vector<Edge> final_outputs() const;

  /// What a model's file names as its outputs, among the first `node_count` nodes.
  struct Declared {
    std::vector<Edge> outputs;
    uint32_t node_count = 0;
  };
  const Declared& declared() const { return declared_; }
  void declare(Declared declared);

  /// The value that an edge gives again, through any kForward nodes.
  Edge source_of(Edge edge) const;
  void mark_weight(uint32_t constant);
  bool can_be_variable(uint32_t node) const;
  /// Turns a float constant into a variable.
  void make_variable(uint32_t constant);
  /// How many constants have become variables.
  size_t unfrozen_count() const { return unfrozen_count_; }

  /// Replaces a variable's value with a copy of one of the same shape.
  void assign(Edge variable, const NDArray& value);

 private:
  void check_name(const std::string& name) const;
  void check_inputs(const std::vector<NodeArgument>& arguments) const;
  Node control_node(const std::string& name, Node::Kind kind, NodeArgument inputs,
                    std::array<uint32_t, 2> blocks) const;
  Edge add(Node node);
  Edge add_control(Node node);

  std::deque<Node> nodes_;
  std::vector<Region> regions_{1};
  uint32_t current_region_ = 0;
  bool is_lenient_ = false;
  size_t unfrozen_count_ = 0;
  Declared declared_;
  std::unordered_map<std::string, uint32_t> node_named_;
  std::unordered_map<std::string, uint32_t> last_suffix_;
};

/// The most that is known of a value that may be either.
NDArray either_type(const NDArray& a, const NDArray& b);

/// A node's arguments, with each edge replaced by what `value_at` gives for it.
std::vector<Value> resolve_arguments(const Node& node, FunctionRef<NDArray(Edge)> value_at);

/// Fails unless a value, or a type, can be the condition of a branch or loop.
void check_condition(const NDArray& condition);

/// Fails unless a value, or a type, is one float.
void check_differentiable(const NDArray& value);

/// Fails unless a loop variable's value, or type, suits its parameter.
void check_loop_variable(size_t index, const NDArray& parameter, const NDArray& value);

/// "node 'name'", to stand before an error's message.
std::string in_node(std::string_view name);

}  // namespace nd
