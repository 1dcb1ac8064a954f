#pragma once

#include "graph/graph.h"
#include "import/streamed_file.h"

namespace nd::tensorflow {

/// Adds the nodes of a binary GraphDef. One whose op or dtype is not supported is kept as such, and
/// fails only the runs that need it.
void import_graph_def(const StreamedFile& file, Graph& graph, int64_t max_iterations);

}  // namespace nd::tensorflow
