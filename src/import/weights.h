#pragma once

#include "graph/graph.h"

namespace nd {

/// The value that an edge only gives again, or has as its default.
Edge constant_behind(const Graph& graph, Edge edge);

/// Marks those of the constants that training may change: floats that are neither a setting of
/// some op, such as a bound or a quantiser's scale, nor batch norm's running statistics.
void mark_weights(Graph& graph, const std::vector<uint32_t>& constants);

}  // namespace nd
