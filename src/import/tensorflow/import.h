#pragma once

#include <string_view>
#include <vector>

#include "graph/graph.h"

namespace nd::tensorflow {

/// Adds the nodes of a binary GraphDef. One whose op or dtype is not supported is kept as such, and
/// fails only the runs that need it.
void import_graph_def(std::string_view file, Graph& graph);

/// The TensorFlow op types that become an op.
std::vector<std::string_view> types_mapped_to(std::string_view op);

}  // namespace nd::tensorflow
