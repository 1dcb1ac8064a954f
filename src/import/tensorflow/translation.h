#pragma once

#include "graph/graph.h"
#include "import/tensorflow/graph_def.h"

namespace nd::tensorflow {

/// A value for one of an op's parameters.
struct Named {
  Named(std::string_view name, Edge edge) : name(name), argument{{}, {edge}} {}
  Named(std::string_view name, Value literal) : name(name), argument{std::move(literal)} {}
  template <class T>
  Named(std::string_view name, const std::optional<T>& literal)
      : Named(name, literal ? Value(*literal) : Value()) {}

  std::string_view name;
  NodeArgument argument;
};

/// One TensorFlow node on its way into a graph.
struct Translation {
  Graph& graph;
  const GraphDef& file;
  const NodeDef& node;
  std::vector<Edge> inputs;

  /// An input that TensorFlow allows only with that many axes.
  Edge input_with_rank(size_t index, size_t rank) const;
  Value stream() const;
};

using NamedArguments = std::vector<Named>;

/// How a TensorFlow op type becomes one of ours.
struct Mapping {
  std::string_view type;
  std::string_view op;
  size_t input_count;
  NamedArguments (*arguments)(const Translation&);
};

std::span<const Mapping> random_mappings();

/// Those of every family.
std::span<const Mapping> mappings();

}  // namespace nd::tensorflow
