#include "import/onnx/text.h"

#include "array/elements.h"
#include "core/error.h"
#include "import/onnx/op_types.h"
#include "primitives/shape/views.h"

namespace nd::onnx {
namespace {

/// These give elements of their first input.
constexpr std::string_view kMoving =
    " ai.onnx.ml.ArrayFeatureExtractor Compress Expand Flatten Gather GatherElements GatherND "
    "Reshape Slice Split Squeeze Tile Transpose Unsqueeze ";

bool is_among(std::string_view types, std::string_view type) {
  return types.find(text(" ", type, " ")) != std::string_view::npos;
}

std::optional<uint32_t> list_at(const OnnxNode& node, size_t input) {
  return node.inputs[input] ? node.importer().labels.list_of(*node.inputs[input]) : std::nullopt;
}

}  // namespace

Edge add_text(Importer& importer, const std::string& name, const TextTensor& tensor) {
  importer.budget.spend(tensor.words.size() * Budget::kEdgeBytes);
  const NDArray indices = reshape(int64_vector(Dims::iota(tensor.words.size())), tensor.shape);
  return importer.labels.mark(importer.graph.add_constant(name, copy_elements(indices)),
                              importer.labels.add({tensor.words}));
}

Edge as_shared_text(const OnnxNode& node, Edge text) {
  Importer& importer = node.importer();
  const uint32_t list = importer.labels.list_of(text).value_or(LabelLists::kShared);
  if (list == LabelLists::kShared) return text;
  const Words& words = importer.labels[list].words;
  importer.budget.spend(words.size() * sizeof(int64_t));
  const NodeArgument places = node.part("places", importer.labels.share(words));
  return importer.labels.mark(importer.add_op(node.part_name("shared"), "take",
                                              {places, edge_argument(text), {int64_t{0}}}),
                              LabelLists::kShared);
}

bool reads_text(const OnnxNode& node) {
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    if (list_at(node, i)) return true;
  }
  return false;
}

Edge add_text_op(OnnxNode& node) {
  Importer& importer = node.importer();
  Graph& graph = importer.graph;
  // The inputs from `first` up to `end` must be text, and no others.
  const size_t first = node.type == "Where" ? 1 : 0;
  const size_t end = is_among(" Concat Equal Where ", node.type) ? node.inputs.size() : 1;
  bool fits = first < end;
  bool is_mixed = false;
  for (size_t i = 0; fits && i < node.inputs.size(); ++i) {
    fits = list_at(node, i).has_value() == (i >= first && i < end);
    is_mixed = is_mixed || (i > first && i < end && list_at(node, i) != list_at(node, first));
  }
  const bool gives_text = is_among(kMoving, node.type) || is_among(" Concat Where ", node.type);
  const bool compares = node.type == "Equal" ||
                        (node.type == "ai.onnx.ml.OneHotEncoder" && node.find("cats_strings"));
  if (fits && node.type == "Cast" && node.integers("to") == Dims{kStringCode}) {
    return graph.add_forward(node.name, {node.input(0)});
  }
  if (!fits || !(gives_text || compares || is_among(" Shape Size ", node.type))) {
    const bool is_known = role_of(node.type) != Role::kOp || op_types().has(node.type);
    return add_unsupported(graph, node.name, node, is_known ? "a text input" : "");
  }
  const bool shares = is_mixed || compares;
  const uint32_t list = shares ? LabelLists::kShared : list_at(node, first).value_or(0);
  for (size_t i = first; shares && i < end; ++i) {
    node.inputs[i] = as_shared_text(node, node.input(i));
  }
  const Edge added = op_types().add(graph, node.name, node);
  if (!gives_text) return added;
  for (Edge output : importer.outputs_of(added)) importer.labels.mark(output, list);
  return added;
}

}  // namespace nd::onnx
