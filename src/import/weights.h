#pragma once

#include "graph/graph.h"

namespace nd {

/// Marks those of the constants that training may change: floats that are neither a setting of
/// some op, such as a bound or a scale of sizes, nor batch norm's running statistics.
void mark_weights(Graph& graph, const std::vector<uint32_t>& constants);

}  // namespace nd
