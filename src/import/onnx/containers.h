#pragma once

#include <unordered_map>

#include "graph/graph.h"

namespace nd::onnx {

class OnnxNode;

/// What a list of arrays stands for. A graph knows only that it is a list.
struct Container {
  enum Kind : uint8_t { kSequence, kOptionalTensor, kOptionalSequence };

  Kind kind = kSequence;
  DType dtype = DType::kFloat32;
};

/// The sequences and optionals among the values of an import.
class Containers {
 public:
  explicit Containers(const Graph& graph) : graph_(graph) {}

  /// Empty for a tensor.
  std::optional<Container> at(Edge edge) const;
  bool is_optional(Edge edge) const { return at(edge).value_or(Container()).kind != 0; }
  /// That of a tensor, or of a container's elements.
  DType dtype_at(Edge edge) const;

  /// These give the edge back.
  Edge mark(Edge edge, std::optional<Container> container);
  Edge mark_sequence(Edge edge, DType dtype) { return mark(edge, {{Container::kSequence, dtype}}); }

 private:
  const Graph& graph_;
  /// The kind, and above it the dtype.
  std::unordered_map<uint64_t, uint32_t> marks_;
};

/// Marks the result of a node's op, if that is a sequence.
void note_sequence(const OnnxNode& node, Edge result);

/// Empty unless the node is Optional, OptionalHasElement or OptionalGetElement.
std::optional<Edge> add_optional_op(const OnnxNode& node);

/// An optional that holds the value, and the value that an optional holds.
Edge add_wrapping(const OnnxNode& node, const std::string& name, Edge value);
Edge add_unwrapping(const OnnxNode& node, const std::string& name, Edge optional);

}  // namespace nd::onnx
