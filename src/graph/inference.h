#pragma once

#include "graph/graph.h"

namespace nd {

/// Whether the same inputs may give other results another time.
bool varies_between_runs(const RegisteredOp& op);

/// A value as inference may rely on it: without the data of one that training may change.
NDArray known_of(const Graph& graph, Edge edge);

/// The outputs of an op's node. If `lenient`, an error leaves only their dtypes known.
Arrays infer_outputs(const Graph& graph, const Node& node, bool lenient);

}  // namespace nd
