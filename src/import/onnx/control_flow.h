#pragma once

#include "import/onnx/op_types.h"
#include "import/onnx/scope.h"

namespace nd::onnx {

/// Adds an If, Loop or Scan, and gives its outputs.
Edges add_control_flow(const Scope& scope, const OnnxNode& node, Role role);

}  // namespace nd::onnx
