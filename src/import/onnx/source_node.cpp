#include "import/onnx/source_node.h"

#include <algorithm>
#include <bit>

#include "array/elements.h"
#include "core/error.h"

namespace nd::onnx {
namespace {

/// Binding compares each attribute with the others.
constexpr size_t kMaxAttributes = 256;

Value integer_for(int64_t value, ParameterType parameter) {
  if (parameter == ParameterType::kBool) return value != 0;
  if (parameter == ParameterType::kDType) return parse_dtype(value);
  return value;
}

std::string joined(const std::vector<std::string_view>& words) {
  std::string result;
  for (std::string_view word : words) result += text(word, ",");
  if (!result.empty()) result.pop_back();
  return result;
}

/// Exporters write out an attribute that they mean to leave at its default as an empty string or
/// list, or as the undefined dtype.
bool is_unset(const Attribute& value, const Parameter& parameter) {
  switch (value.type) {
    case Attribute::kInt:
      return parameter.type == ParameterType::kDType && value.integers()[0] == 0;
    case Attribute::kInts:
      return value.integers().empty();
    case Attribute::kFloats:
      return value.reals().empty();
    case Attribute::kString:
      return parameter.name == "auto_pad" && value.strings()[0].empty();
    case Attribute::kStrings:
      return value.strings().empty();
    default:
      return false;
  }
}

Value literal_of(const BoundAttribute& attribute, ParameterType parameter) {
  const Attribute& value = *attribute.value;
  switch (value.type) {
    case Attribute::kFloat:
      return value.reals()[0];
    case Attribute::kInt:
      return integer_for(value.integers()[0], parameter);
    case Attribute::kFloats:
      return value.reals();
    case Attribute::kInts:
      return value.integers();
    case Attribute::kString:
    case Attribute::kStrings:
      return joined(value.strings());
    default:
      fail(ErrorCode::kUnsupported, "attribute '", attribute.name, "'");
  }
}

}  // namespace

void OnnxNode::add_attribute(const BoundAttribute& attribute) {
  if (attributes_.size() == kMaxAttributes) {
    fail(ErrorCode::kLimit, in_node(name), " has more than ", kMaxAttributes, " attributes");
  }
  attributes_.push_back(attribute);
  // The seed reaches an op as its stream. Names with two underscores are tools' own notes.
  if (attribute.name == "seed" || attribute.name.starts_with("__")) return;
  attribute_names.push_back(attribute.name);
}

const BoundAttribute* OnnxNode::find(std::string_view key) const {
  for (const BoundAttribute& attribute : attributes_) {
    if (attribute.name == key) return &attribute;
  }
  return nullptr;
}

Dims OnnxNode::integers(std::string_view key) const {
  const BoundAttribute* attribute = find(key);
  return attribute ? attribute->value->integers() : Dims();
}

bool OnnxNode::is_reference(std::string_view key) const {
  return std::ranges::any_of(proto.attributes, [&](const Attribute& attribute) {
    return attribute.name == key && !attribute.reference.empty();
  });
}

Edge OnnxNode::input(size_t index) const {
  if (index < inputs.size() && inputs[index]) return *inputs[index];
  fail(ErrorCode::kFormat, in_node(name), ": ", type, " needs a value for input ", index);
}

/// Optional outputs that are left out at the end do not count, but every piece of a Split does.
int64_t OnnxNode::output_count() const {
  size_t count = proto.outputs.size();
  while (type != "Split" && count > 1 && proto.outputs[count - 1].empty()) --count;
  return count;
}

/// ONNX fixes no algorithm. A node without a seed draws from the global generator.
Value OnnxNode::stream() const {
  const BoundAttribute* seed = find("seed");
  if (!seed) return {};
  const std::vector<double> real = seed->value->reals();
  const Dims whole = seed->value->integers() + Dims{0};
  // The second seed keeps a seed of 0 from meaning system entropy.
  return RandomStream::tensorflow(real.empty() ? whole[0] : std::bit_cast<int64_t>(real[0]), 1);
}

NodeArgument OnnxNode::attribute(std::string_view key, const Parameter& parameter) const {
  if (parameter.type == ParameterType::kStream) return {stream()};
  if (key == "outputs") return {output_count()};
  // QLinearSoftmax has an attribute of this name.
  if (key == "opset" && (proto.domain.empty() || !find(key))) return {opset};
  if (key == "has_statistics") {
    const auto has = [&](size_t i) {
      return i < proto.outputs.size() && !proto.outputs[i].empty();
    };
    return {has(1) || has(2)};
  }
  if (key == "element_dtype") return {importer_.containers.dtype_at(input(0))};
  if (key == "int4_shape") return {packed_input ? Value(packed_input->shape) : Value()};
  if (key == "int4_signed") return {packed_input && packed_input->is_signed};
  const BoundAttribute* found = find(key);
  if (!found || (parameter.optional && is_unset(*found->value, parameter))) return {};
  const std::optional<Tensor> tensor = found->value->tensor();
  if (tensor) return part(key, tensor->read(importer_.files, importer_.budget));
  if (proto.domain == "ai.onnx.ml" && parameter.takes_arrays()) {
    return list_as_constant(key, *found->value);
  }
  return {literal_of(*found, parameter.type)};
}

/// A classical model keeps its weights in attributes. Text becomes indices: see labels.h.
NodeArgument OnnxNode::list_as_constant(std::string_view key, const Attribute& list) const {
  if (list.type == Attribute::kStrings) {
    if (key == "cats_strings" && !importer_.labels.list_of(input(0))) {
      fail(ErrorCode::kUnsupported, "categories of text for numbers");
    }
    const Words words = list.strings();
    return part(key, key == "cats_strings" ? importer_.labels.share(words)
                                           : int64_vector(Dims::iota(words.size())));
  }
  NodeArgument argument = part(key, list.numbers());
  if (key == "coefficients" || key == "intercepts" || key == "rho") {
    importer_.weights.push_back(argument.edges[0].node);
  }
  return argument;
}

std::string OnnxNode::part_name(std::string_view key) const {
  return importer_.made_up_name(text(name, "/", key));
}

NodeArgument OnnxNode::part(std::string_view key, const NDArray& value) const {
  return value ? edge_argument(importer_.graph.add_constant(part_name(key), value))
               : NodeArgument();
}

std::optional<TextTensor> OnnxNode::constant_text() const {
  return attribute_names.size() == 1 ? find(attribute_names[0])->value->text() : std::nullopt;
}

std::optional<Tensor> OnnxNode::constant_tensor() const {
  return attribute_names.size() == 1 ? find(attribute_names[0])->value->tensor() : std::nullopt;
}

NDArray OnnxNode::constant() const {
  if (attribute_names.size() != 1) fail(ErrorCode::kFormat, "a Constant needs exactly one value");
  const Attribute& value = *find(attribute_names[0])->value;
  if (const std::optional<Tensor> tensor = value.tensor())
    return tensor->read(importer_.files, importer_.budget);
  if (value.type == Attribute::kInts || value.type == Attribute::kFloats) return value.numbers();
  if (value.type != Attribute::kInt && value.type != Attribute::kFloat) {
    fail(ErrorCode::kUnsupported, "attribute '", value.name, "'");
  }
  return copy_elements(value.numbers().view({}, {}));
}

}  // namespace nd::onnx
