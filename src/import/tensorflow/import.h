#pragma once

#include <string_view>

#include "graph/graph.h"

namespace nd::tensorflow {

/// Adds the nodes of a binary GraphDef. One whose op or dtype is not supported is kept as such, and
/// fails only the runs that need it.
void import_graph_def(std::string_view file, Graph& graph, int64_t max_iterations);

}  // namespace nd::tensorflow
