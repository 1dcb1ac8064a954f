#pragma once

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

  friend bool operator==(Edge, Edge) = default;
};

/// What a node passes for one parameter: a literal, or the values of edges. Only a parameter that
/// takes a list of arrays has several.
struct NodeArgument {
  Value literal;
  std::vector<Edge> edges;
};

struct Node {
  enum class Kind : uint8_t { kPlaceholder, kConstant, kVariable, kOp, kUnsupported };

  std::string name;
  Kind kind;
  /// The dtype and shape of each output. Constants and variables have data, and so have the small
  /// results that follow from constants alone. Null from an unsupported node on.
  Arrays outputs;
  const RegisteredOp* op = nullptr;
  std::vector<NodeArgument> arguments;
  /// The op type of an unsupported node, as its framework names it.
  std::string foreign_op;
};

/// Nodes in an order in which they can run: each stands after those that it reads.
class Graph {
 public:
  const std::deque<Node>& nodes() const { return nodes_; }
  const NDArray& value_at(Edge edge) const;

  Edge add_placeholder(const std::string& name, const NDArray& type);
  /// Constants and variables keep the array itself, which nothing else may write.
  Edge add_constant(const std::string& name, const NDArray& value);
  Edge add_variable(const std::string& name, const NDArray& value);
  /// Infers the node's outputs, and adds nothing if that fails. A node that draws from a fast
  /// generator spawns its own.
  Edge add_op(const std::string& name, const RegisteredOp& op, std::vector<NodeArgument> arguments);
  /// A node that cannot run. Those after it can, if its outputs are fed.
  Edge add_unsupported(const std::string& name, std::string foreign_op, std::vector<Edge> inputs);

  /// Takes back the latest nodes, which no run has seen, leaving `count`.
  void truncate(size_t count);

  /// `stem`, or `stem_1` and so on if that is taken.
  std::string unused_name(std::string_view stem);

  /// "node" or "node:output".
  Edge find(std::string_view name) const;
  std::string name_of(Edge edge) const;

  std::vector<Edge> nodes_of_kind(Node::Kind kind) const;
  /// The outputs that no node reads, of nodes that compute something.
  std::vector<Edge> final_outputs() const;

  /// Replaces a variable's value with a copy of one of the same shape.
  void assign(Edge variable, const NDArray& value);

 private:
  void check_name(const std::string& name) const;
  Edge add(Node node);

  std::deque<Node> nodes_;
  std::unordered_map<std::string, uint32_t> node_named_;
  std::unordered_map<std::string, uint32_t> last_suffix_;
};

/// A node's arguments, with each edge replaced by what `value_at` gives for it.
std::vector<Value> resolve_arguments(const Node& node, FunctionRef<NDArray(Edge)> value_at);

/// "node 'name'", to stand before an error's message.
std::string in_node(std::string_view name);

}  // namespace nd
