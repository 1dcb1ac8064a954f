#include "import/onnx/containers.h"

#include "array/elements.h"
#include "core/error.h"
#include "import/onnx/source_node.h"

namespace nd::onnx {
namespace {

/// What an empty optional would hold, by its TypeProto.
Container stated_by(const OnnxNode& node) {
  enum : uint8_t { kElementType = 1, kSequence = 4, kAttributeType = 14 };
  const BoundAttribute* attribute = node.find("type");
  if (!attribute)
    fail(ErrorCode::kFormat, in_node(node.name), ": Optional needs an input or a type");
  const Message type = Message(attribute->value->message).at(kAttributeType);
  const std::optional<Message> sequence = type.find(kSequence);
  const NDArray element = declared_type(sequence ? sequence->at(kElementType) : type);
  return {sequence ? Container::kOptionalSequence : Container::kOptionalTensor,
          element ? element.dtype() : DType::kFloat32};
}

}  // namespace

std::optional<Container> Containers::at(Edge edge) const {
  if (marks_.empty()) return std::nullopt;
  const auto found = marks_.find(graph_.source_of(edge).key());
  if (found == marks_.end()) return std::nullopt;
  return Container{static_cast<Container::Kind>(found->second & UINT8_MAX),
                   static_cast<DType>(found->second >> 8)};
}

DType Containers::dtype_at(Edge edge) const {
  if (const std::optional<Container> container = at(edge)) return container->dtype;
  const NDArray& type = graph_.value_at(edge);
  return type ? type.dtype() : DType::kFloat32;
}

Edge Containers::mark(Edge edge, std::optional<Container> container) {
  if (container)
    marks_[edge.key()] = container->kind | static_cast<uint32_t>(container->dtype) << 8;
  return edge;
}

void note_sequence(const OnnxNode& node, Edge result) {
  Importer& importer = node.importer();
  const NDArray& type = importer.graph.value_at(result);
  if (!type || !type.is_list()) return;
  Containers& containers = importer.containers;
  if (node.type == "SequenceEmpty") {
    const Value& stated = importer.graph.nodes()[result.node].arguments[0].literal;
    containers.mark_sequence(result, is_given(stated) ? std::get<DType>(stated) : DType::kFloat32);
  } else {
    const Edge source = node.input(node.type == "SequenceInsert" ? 1 : 0);
    containers.mark_sequence(result, containers.dtype_at(source));
  }
}

Edge add_wrapping(const OnnxNode& node, const std::string& name, Edge value) {
  Importer& importer = node.importer();
  Containers& containers = importer.containers;
  const auto kind =
      containers.at(value) ? Container::kOptionalSequence : Container::kOptionalTensor;
  return containers.mark(importer.add_op(name, "onnx._Wrap", {edge_argument(value)}),
                         {{kind, containers.dtype_at(value)}});
}

Edge add_unwrapping(const OnnxNode& node, const std::string& name, Edge optional) {
  Importer& importer = node.importer();
  const auto [kind, dtype] = importer.containers.at(optional).value_or(Container());
  const bool is_tensor = kind == Container::kOptionalTensor;
  const Edge arrays = importer.add_op(is_tensor ? node.part_name("arrays") : name, "onnx._Unwrap",
                                      {edge_argument(optional)});
  if (!is_tensor) return importer.containers.mark_sequence(arrays, dtype);
  return importer.add_op(name, "onnx.SequenceAt", {edge_argument(arrays), {int64_t{0}}, {dtype}});
}

std::optional<Edge> add_optional_op(const OnnxNode& node) {
  Importer& importer = node.importer();
  Graph& graph = importer.graph;
  const bool has_input = !node.inputs.empty();
  if (node.type == "Optional") {
    if (has_input) return add_wrapping(node, node.name, node.input(0));
    const Container stated = stated_by(node);
    return importer.containers.mark(importer.add_op(node.name, "onnx.SequenceEmpty", {}), stated);
  }
  const bool tests = node.type == "OptionalHasElement";
  if (!tests && node.type != "OptionalGetElement") return std::nullopt;
  // Since opset 18 these also take a plain value. One of unknown type may be either.
  if (has_input && !graph.value_at(node.input(0))) {
    return add_unsupported(graph, node.name, node, "an unsupported input");
  }
  if (has_input && importer.containers.is_optional(node.input(0))) {
    return tests ? importer.add_op(node.name, "onnx._HasValue", {edge_argument(node.input(0))})
                 : add_unwrapping(node, node.name, node.input(0));
  }
  return tests ? graph.add_constant(node.name, scalar(has_input, DType::kBool))
               : graph.add_forward(node.name, {node.input(0)});
}

}  // namespace nd::onnx
