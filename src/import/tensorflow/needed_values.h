#pragma once

#include "import/tensorflow/importer.h"

namespace nd::tensorflow {

/// For each node of the body, whether the results may be computed from its value. Control inputs do
/// not count, nor the arguments that a called function's results do not need.
std::vector<bool> needed_values(Importer& importer, const Body& body,
                                std::span<const NodeInput> results, int depth = 0);

/// For each node of the body, whether one of those nodes, or a function that it calls, assigns to
/// it.
std::vector<bool> assigned_values(Importer& importer, const Body& body,
                                  const std::vector<uint32_t>& nodes, int depth = 0);

}  // namespace nd::tensorflow
