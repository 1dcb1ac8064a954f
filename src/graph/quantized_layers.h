#pragma once

#include "graph/plan.h"

// What a plan must leave to fuse_quantized(), so that layers run on levels.
namespace nd {

/// For each slot: whether it holds dequantised weights for a product whose other factor is
/// dequantised too. Folding those would keep floats that no run needs.
std::vector<bool> find_integer_weights(const Graph& graph, const Plan& plan);

/// Puts the steps of each layer together, from its own copies of the dequantisers to its quantiser,
/// so that a run that pauses never parts them.
void join_quantized_layers(const Graph& graph, Plan& plan);

}  // namespace nd
