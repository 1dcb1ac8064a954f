#pragma once

#include "import/onnx/source_node.h"

// Text, as indices: see labels.h.
namespace nd::onnx {

/// A constant of these words.
Edge add_text(Importer& importer, const std::string& name, const TextTensor& tensor);

/// The same text, as indices into the shared list.
Edge as_shared_text(const OnnxNode& node, Edge text);

bool reads_text(const OnnxNode& node);

/// For a node that reads text: its op if that only moves, compares or encodes the elements, and
/// otherwise an unsupported node.
Edge add_text_op(OnnxNode& node);

}  // namespace nd::onnx
