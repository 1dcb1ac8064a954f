#pragma once

#include "import/flat_table.h"
#include "import/graph_builder.h"

namespace nd::samediff {

/// Adds a FlatNode's op, custom or legacy. Fails with code `unsupported` if the node has a dtype or
/// a setting that the op table lacks.
Edge add_op_node(GraphBuilder& builder, const std::string& name, const FlatTable& node,
                 Edges inputs);

}  // namespace nd::samediff
