#pragma once

#include "graph/graph.h"

namespace nd {

/// Fills an empty graph with a copy of another, whose large weights are rounded to 2, 4 or 8 bits,
/// or to float16. Each becomes narrow constants, and a node of its own name that widens them.
void quantize_weights(const Graph& source, int64_t bits, Graph& target);

}  // namespace nd
