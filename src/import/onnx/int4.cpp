#include "import/onnx/int4.h"

namespace nd::onnx {
namespace {

constexpr const char* kUnpacking = "onnx._Int4";

const Node& source_node(const Graph& graph, Edge edge) {
  return graph.nodes()[graph.source_of(edge).node];
}

}  // namespace

Edge add_unpacking(Importer& importer, const std::string& name, Edge bytes, const Int4Type& type) {
  return importer.add_op(name, kUnpacking, {edge_argument(bytes), {type.shape}, {type.is_signed}});
}

bool is_int4(const Graph& graph, Edge edge) {
  const Node& node = source_node(graph, edge);
  return node.kind == Node::Kind::kOp && node.op->name() == kUnpacking;
}

bool bind_int4_inputs(const Graph& graph, OnnxNode& node) {
  const auto is_packed = [&](size_t i) {
    return i < node.inputs.size() && node.inputs[i] && is_int4(graph, *node.inputs[i]);
  };
  const bool gathers = node.type == "com.microsoft.GatherBlockQuantized";
  if (gathers && is_packed(0)) {
    const std::vector<NodeArgument>& arguments = source_node(graph, *node.inputs[0]).arguments;
    node.packed_input = {std::get<Dims>(arguments[1].literal),
                         std::get<bool>(arguments[2].literal)};
    node.inputs[0] = arguments[0].edges[0];
    return true;
  }
  if (node.proto.type == "DequantizeLinear" || node.type == "Cast") return true;
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    if (is_packed(i)) return false;
  }
  return true;
}

}  // namespace nd::onnx
