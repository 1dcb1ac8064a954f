#pragma once

#include "graph/graph.h"
#include "import/tensorflow/saved_model/checkpoint.h"
#include "import/tensorflow/saved_model/meta_graph.h"

namespace nd::tensorflow {

/// Adds the nodes that the signature's outputs need, with its names for its inputs and outputs.
/// The index and shards are read only if the model needs a checkpoint.
void import_saved_model(const MetaGraph& model, std::string_view index, Uncompress uncompress,
                        const Shards& shards, Graph& graph, int64_t max_iterations);

}  // namespace nd::tensorflow
