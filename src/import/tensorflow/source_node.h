#pragma once

#include "import/tensorflow/graph_def.h"
#include "import/translate.h"

namespace nd::tensorflow {

/// Reads a NodeDef's attributes for the parameters of an op. A shape is a list of sizes with -1
/// for unknown ones, and is absent if its rank is unknown.
class TensorFlowNode : public SourceNode {
 public:
  explicit TensorFlowNode(const NodeDef& node);

  NodeArgument attribute(std::string_view name, const Parameter& parameter) const override;

  /// Fails with `unsupported` if the node computes on strings, complex numbers or the like.
  void check_dtypes() const;

 private:
  const NodeDef& node_;
};

}  // namespace nd::tensorflow
