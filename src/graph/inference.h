#pragma once

#include "graph/graph.h"

namespace nd {

/// Whether the same inputs may give other results another time.
bool varies_between_runs(const RegisteredOp& op);

/// Whether a value is small enough to compute while the graph is built, as shapes and axes are.
bool is_small(const NDArray& x);

/// A value as inference may rely on it: without the data of one that training may change.
NDArray known_of(const Graph& graph, Edge edge);

/// Sets the outputs of an op's node. If `lenient`, an error leaves only their dtypes known.
void infer_outputs(const Graph& graph, Node& node, bool lenient);

}  // namespace nd
