#pragma once

#include "import/tensorflow/saved_model/checkpoint.h"
#include "import/tensorflow/saved_model/meta_graph.h"
#include "import/tensorflow/scope.h"

namespace nd::tensorflow {

/// Makes a constant of each of those variable nodes, with its value from the checkpoint. Gives the
/// constants that the model calls trainable.
std::vector<uint32_t> bind_variables(const std::vector<uint32_t>& variables, const MetaGraph& model,
                                     std::string_view index, const Shards& shards,
                                     Importer& importer, Scope& scope);

}  // namespace nd::tensorflow
