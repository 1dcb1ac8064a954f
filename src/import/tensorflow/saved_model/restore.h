#pragma once

#include "import/tensorflow/importer.h"

namespace nd::tensorflow {

/// Where a variable's value is in the checkpoint: Checkpoint::tensor's arguments.
struct SavedTensor {
  std::string_view key;
  std::string_view part;
};

/// Follows the model's restore op, as TensorFlow would run it, to the tensor that each variable is
/// assigned. The result is by node of the graph, and its key is empty for any other node.
std::vector<SavedTensor> trace_restore(Importer& importer, std::string_view restore_op);

}  // namespace nd::tensorflow
