#pragma once

#include "graph/graph.h"

// Small integer arrays of which inference knows only some elements, such as the shape of a batch of
// any size. They follow Shape through slices, gathers and joins, to the op that takes a shape.
namespace nd {

/// Puts what is known of an edge's elements in the place of each argument of type `shape` that is
/// only partly known.
void use_partial_shapes(const Graph& graph, const Node& node, std::vector<Value>& values);

/// Sets the node's `partial_values` from those of its inputs, once its outputs are inferred. An
/// output whose elements all turn out to be known gets them as its data.
void infer_partial_values(const Graph& graph, const std::vector<Value>& given, Node& node);

}  // namespace nd
