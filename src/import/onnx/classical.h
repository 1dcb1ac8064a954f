#pragma once

#include "import/onnx/source_node.h"

namespace nd::onnx {

/// Empty unless the node is one of those of the domain ai.onnx.ml that become ops of other names.
std::optional<Edge> add_classical_op(const OnnxNode& node);

/// Marks the labels that a classifier gives, if they are text.
void note_class_labels(const OnnxNode& node, Edge result);

/// The op types that add_classical_op() takes.
std::vector<std::string_view> classical_types();

}  // namespace nd::onnx
