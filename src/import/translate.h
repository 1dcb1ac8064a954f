#pragma once

#include "graph/graph.h"

// What the importers share: turning a framework's node into an op and its arguments.
namespace nd {

/// A row of a framework's table. An op type without one is the foreign op of its name, if any.
///
///   {"OneHot", "onehot(indices, depth:0, on, off, axis=@axis, dtype=@T)"}
///
/// In the call, a bare name takes the next input: `:1` fixes its rank, `_` drops it, and a list of
/// arrays takes all that the others leave. `name=@a|@b|0` takes the first of those attributes that
/// the node has, or the literal; `_=@a` accepts an attribute that changes nothing. `-> a, b` gives
/// the results the framework's names, if there are several and the op has others.
///
/// Without brackets, the call is bound as a foreign op is: inputs go to the parameters before its
/// `*`, in order, and every other parameter takes the attribute of its name.
struct Mapping {
  const char* types;  // apart by spaces
  const char* call;
  /// The first ONNX opset that it holds for.
  int since = 0;
};

using MappingFamily = std::span<const Mapping> (*)();

/// A node as its file has it.
class SourceNode {
 public:
  virtual ~SourceNode() = default;

  /// An attribute in the form that the parameter takes; empty if the node has none.
  /// Each framework also answers `stream` from its seeds, and ONNX answers `outputs` and `opset`.
  virtual NodeArgument attribute(std::string_view name, const Parameter& parameter) const = 0;

  std::string_view type;
  /// Empty for an optional input that is left out.
  std::vector<std::optional<Edge>> inputs;
  /// The attributes that bear on the result. One that no parameter takes makes the node
  /// unsupported.
  std::vector<std::string_view> attribute_names;
  int64_t opset = 0;
};

/// The op types of one framework.
class OpTypes {
 public:
  /// The prefix is that of its foreign ops, such as "tf.".
  OpTypes(std::string_view prefix, std::span<const MappingFamily> families);

  bool has(std::string_view type) const { return !call_for(type, INT64_MAX).empty(); }

  /// Adds the node's op. For a type or attribute that is not supported, it adds such a node.
  Edge add(Graph& graph, const std::string& name, const SourceNode& node) const;

  /// Where the result of that name stands among a node's outputs.
  uint32_t result_index(std::string_view type, std::string_view result) const;

  struct Entry {
    std::string_view type;
    /// The public op that it is or is a form of, if any.
    std::string_view op;
    std::string_view limits;
  };
  /// A type that differs between opsets has several.
  std::vector<Entry> entries() const;

 private:
  struct Row {
    std::string_view type;
    const Mapping* mapping;
  };

  /// Empty if there is none.
  std::string call_for(std::string_view type, int64_t opset) const;

  std::string_view prefix_;
  std::vector<Row> rows_;
  std::unordered_map<std::string_view, uint32_t> last_row_;
};

/// A type's shape as an argument, with -1 for an unknown size, as a saved graph can hold it.
Value shape_literal(const NDArray& type);

/// Adds a node for an op type that cannot run; `why` may say what about it is not supported.
Edge add_unsupported(Graph& graph, const std::string& name, const SourceNode& node,
                     std::string_view why = "");

}  // namespace nd
