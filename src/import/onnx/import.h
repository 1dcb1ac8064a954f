#pragma once

#include "graph/graph.h"
#include "import/onnx/model_proto.h"

namespace nd::onnx {

/// What import_model() would read of other files.
std::vector<ExternalRange> external_ranges(const StreamedFile& file);

/// A model's outputs, and those of its inputs that have no initializer. They view the file.
struct Signature {
  std::vector<ValueInfo> inputs;
  std::vector<ValueInfo> outputs;
};

/// Adds the nodes of a model. One whose op or dtype is not supported is kept as such, and fails
/// only the runs that need it.
Signature import_model(const StreamedFile& file, ExternalFiles files, Graph& graph,
                       int64_t max_iterations);

}  // namespace nd::onnx
