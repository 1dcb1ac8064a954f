#include "import/tensorflow/source_node.h"

#include <algorithm>

#include "core/error.h"
#include "import/tensorflow/tensor_proto.h"

namespace nd::tensorflow {
namespace {

/// Counts that the inputs repeat, and hints for other devices or for TensorFlow's own gradients.
constexpr std::string_view kHints[] = {"N",      "grad_a",           "grad_b",          "grad_x",
                                       "grad_y", "use_cudnn_on_gpu", "validate_indices"};

bool holds_dtypes(const Message& value) {
  bool found = kind_of(value) == NodeDef::kType;
  Field::each(value.at(NodeDef::kList),
              [&](Field& item) { found = found || item.number() == NodeDef::kType; });
  return found;
}

Value list_value(const Message& list, std::string_view name) {
  std::vector<int64_t> integers;
  std::vector<float> reals;
  Field::each(list, [&](Field& item) {
    if (item.number() == NodeDef::kReal) return item.append_to(reals);
    if (item.number() == NodeDef::kInteger) return item.append_to(integers);
    if (item.number() <= NodeDef::kListedFunction) {
      fail(ErrorCode::kUnsupported, "attribute '", name, "'");
    }
  });
  if (!reals.empty()) return std::vector<double>(reals.begin(), reals.end());
  return Dims(integers.data(), integers.data() + integers.size());
}

Value shape_value(const Message& message) {
  std::optional<Shape> shape = parse_shape(message);
  if (!shape) return {};
  std::ranges::replace(*shape, kUnknown, -1);
  return *shape;
}

double real_value(const Message& value) {
  float real = 0;
  Field::each(value, [&](Field& field) {
    if (field.number() == NodeDef::kReal) real = field.real();
  });
  return real;
}

Value value_of(const Message& value, std::string_view name) {
  switch (const uint32_t kind = kind_of(value)) {
    case 0:
      return {};
    case NodeDef::kList:
      return list_value(value.at(kind), name);
    case NodeDef::kText:
      return std::string(Field::last(value, kind));
    case NodeDef::kInteger:
      return Field::last_integer(value, kind);
    case NodeDef::kReal:
      return real_value(value);
    case NodeDef::kBool:
      return Field::last_integer(value, kind) != 0;
    case NodeDef::kType:
      return parse_dtype(Field::last_integer(value, kind));
    case NodeDef::kShape:
      return shape_value(value.at(kind));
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

NodeArgument TensorFlowNode::attribute(std::string_view name, const Parameter& parameter) const {
  if (parameter.type == ParameterType::kStream) {
    return {RandomStream::tensorflow(node_.integer("seed").value_or(0),
                                     node_.integer("seed2").value_or(0))};
  }
  return {value_of(node_.attribute(name), name)};
}

void TensorFlowNode::check_dtypes() const {
  for (const auto& [name, value] : node_.attributes) {
    if (name.starts_with('_') || kind_of(value) != NodeDef::kType) continue;
    parse_dtype(Field::last_integer(value, NodeDef::kType));
  }
}

}  // namespace nd::tensorflow
