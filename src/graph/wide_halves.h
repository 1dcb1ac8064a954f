#pragma once

#include "graph/plan.h"

// A model with float16 weights passes float32 from one arithmetic op to the next, as onnxruntime
// does. That is more exact than rounding each result, and lets the steps fuse.
namespace nd {

/// Marks the steps that compute in float32, and those whose results may stay so.
void keep_halves_wide(const Graph& graph, Plan& plan);

/// An input of such a step, as its op should see it.
NDArray widened_input(const Node& node, size_t index, const NDArray& x);
/// Gives its results the dtypes that the node declares.
void round_results(const Node& node, Arrays& results);

}  // namespace nd
