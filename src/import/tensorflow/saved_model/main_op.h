#pragma once

#include "import/tensorflow/saved_model/variables.h"

namespace nd::tensorflow {

/// Runs the op that TensorFlow runs after it has restored a model, as far as it bears on those
/// variables. Gives a value for each of them that it assigns, by its place in the model's graph.
std::unordered_map<uint32_t, VariableValue> run_main_op(const MetaGraph& model,
                                                        const Importer& importer,
                                                        const SavedVariables& saved,
                                                        const std::vector<uint32_t>& variables);

}  // namespace nd::tensorflow
