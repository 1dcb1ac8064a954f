#include "import/tensorflow/source_node.h"

#include <algorithm>

#include "core/error.h"
#include "import/tensorflow/tensor_proto.h"

namespace nd::tensorflow {
namespace {

/// Counts that the inputs repeat, and hints for other devices or for TensorFlow's own gradients.
constexpr std::string_view kHints[] = {"N",      "grad_a",           "grad_b",          "grad_x",
                                       "grad_y", "use_cudnn_on_gpu", "validate_indices"};

bool holds_dtypes(std::string_view value) {
  bool found = false;
  Field::each(value, [&](Field& field) {
    found = field.number() == NodeDef::kType;
    if (field.number() != NodeDef::kList) return;
    Field::each(field.bytes(), [&](Field& item) { found = item.number() == NodeDef::kType; });
  });
  return found;
}

Value list_value(std::string_view list, std::string_view name) {
  std::vector<int64_t> integers;
  std::vector<float> reals;
  Field::each(list, [&](Field& item) {
    if (item.number() == NodeDef::kReal) return item.append_to(reals);
    if (item.number() != NodeDef::kInteger) fail(ErrorCode::kUnsupported, "attribute '", name, "'");
    item.append_to(integers);
  });
  if (!reals.empty()) return std::vector<double>(reals.begin(), reals.end());
  return Dims(integers.data(), integers.data() + integers.size());
}

Value shape_value(std::string_view message) {
  std::optional<Shape> shape = parse_shape(message);
  if (!shape) return {};
  std::ranges::replace(*shape, kUnknown, -1);
  return *shape;
}

Value value_of(Field& field, std::string_view name) {
  switch (field.number()) {
    case NodeDef::kList:
      return list_value(field.bytes(), name);
    case NodeDef::kText:
      return std::string(field.bytes());
    case NodeDef::kInteger:
      return field.integer();
    case NodeDef::kReal:
      return double{field.real()};
    case NodeDef::kBool:
      return field.integer() != 0;
    case NodeDef::kType:
      return parse_dtype(field.integer());
    case NodeDef::kShape:
      return shape_value(field.bytes());
    default:
      fail(ErrorCode::kUnsupported, "attribute '", name, "'");
  }
}

}  // namespace

TensorFlowNode::TensorFlowNode(const NodeDef& node) : node_(node) {
  type = node.op;
  for (const auto& [name, value] : node.attributes) {
    const bool is_hint = name.starts_with('_') || std::ranges::count(kHints, name) > 0;
    // The seeds reach an op as its stream.
    if (is_hint || name == "seed" || name == "seed2" || holds_dtypes(value)) continue;
    attribute_names.push_back(name);
  }
}

NodeArgument TensorFlowNode::attribute(std::string_view name, ParameterType type) const {
  if (type == ParameterType::kStream) {
    return {RandomStream::tensorflow(node_.integer("seed").value_or(0),
                                     node_.integer("seed2").value_or(0))};
  }
  NodeArgument argument;
  node_.read(name, [&](Field& field) { argument.literal = value_of(field, name); });
  return argument;
}

void TensorFlowNode::check_dtypes() const {
  for (const auto& attribute : node_.attributes) {
    if (attribute.first.starts_with('_')) continue;
    Field::each(attribute.second, [](Field& field) {
      if (field.number() == NodeDef::kType) parse_dtype(field.integer());
    });
  }
}

}  // namespace nd::tensorflow
