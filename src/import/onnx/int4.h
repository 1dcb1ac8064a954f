#pragma once

#include "import/onnx/source_node.h"

// No dtype is narrower than a byte. A tensor of int4 or uint4 is a constant of the file's bytes,
// and a node that widens them to int8 or uint8.
namespace nd::onnx {

Edge add_unpacking(Importer& importer, const std::string& name, Edge bytes, const Int4Type& type);

bool is_int4(const Graph& graph, Edge edge);

/// Gives the bytes themselves to a node that reads them packed. False if the node has such an input
/// and might tell it from a wider one, as a QuantizeLinear would by where it saturates.
bool bind_int4_inputs(const Graph& graph, OnnxNode& node);

}  // namespace nd::onnx
