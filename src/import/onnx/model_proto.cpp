#include "import/onnx/model_proto.h"

#include "array/elements.h"
#include "core/error.h"
#include "import/graph_builder.h"
#include "import/wire.h"

namespace nd::onnx {
namespace {

constexpr uint32_t kSparseTensorField = 22;

constexpr uint32_t field_of(int64_t type) { return type + 1; }

std::string_view domain_of(Field& field) {
  const std::string_view domain = field.bytes();
  return domain == "ai.onnx" ? "" : domain;
}

ValueInfo value_info(std::string_view message) {
  enum : uint8_t { kName = 1, kType = 2 };
  return {Field::last(message, kName), Message(message).at(kType)};
}

/// Reads an OperatorSetIdProto, if it is that of the default domain.
void read_opset(std::string_view message, std::optional<int64_t>& opset) {
  enum : uint8_t { kDomain = 1, kVersion = 2 };
  std::string_view domain;
  int64_t version = 0;
  Field::each(message, [&](Field& field) {
    if (field.number() == kDomain) domain = domain_of(field);
    if (field.number() == kVersion) version = field.integer();
  });
  if (domain.empty()) opset = version;
}

}  // namespace

Attribute::Attribute(std::string_view message, int depth) : message(message) {
  enum : uint8_t { kName = 1, kType = 20, kReference = 21 };
  Field::each(message, [&](Field& field) {
    const uint32_t number = field.number();
    if (number == kName) name = field.bytes();
    if (number == kReference) reference = field.bytes();
    if (number == kType) type = field.integer();
    // The oldest files state no type.
    if (type == 0 && number >= field_of(kFloat) && number <= field_of(kStrings)) type = number - 1;
  });
  if (type != kGraph || !reference.empty()) return;
  graph = std::make_unique<Body>(Body::of_graph(Message(message).at(field_of(kGraph)), depth + 1));
}

// A writer may leave out a single value that is zero or empty.
Dims Attribute::integers() const {
  if (type != kInt && type != kInts) return {};
  std::vector<int64_t> values;
  Field::each(message, [&](Field& field) {
    if (field.number() == field_of(type)) field.append_to(values);
  });
  if (type == kInt) return {values.empty() ? 0 : values.back()};
  return {values.data(), values.data() + values.size()};
}

std::vector<double> Attribute::reals() const {
  if (type != kFloat && type != kFloats) return {};
  std::vector<float> values;
  Field::each(message, [&](Field& field) {
    if (field.number() == field_of(type)) field.append_to(values);
  });
  if (type == kFloat) return {values.empty() ? 0 : values.back()};
  return {values.begin(), values.end()};
}

std::vector<std::string_view> Attribute::strings() const {
  if (type == kString) return {Field::last(message, field_of(type))};
  return type == kStrings ? Field::all(message, field_of(type)) : std::vector<std::string_view>();
}

std::optional<Tensor> Attribute::tensor() const {
  if (type == kTensor) return Tensor{Message(message).at(field_of(type))};
  if (type == kSparseTensor) return Tensor{Message(message).at(kSparseTensorField), true};
  return std::nullopt;
}

NDArray Attribute::numbers() const {
  if (type == kInt || type == kInts) return int64_vector(integers());
  const std::vector<double> values = reals();
  NDArray x = NDArray::empty(DType::kFloat32, {std::ssize(values)});
  std::ranges::copy(values, x.data<float>());
  return x;
}

std::optional<TextTensor> Attribute::text() const {
  if (const std::optional<Tensor> given = tensor()) return given->text();
  if (type != kString && type != kStrings) return std::nullopt;
  TextTensor result{{}, strings()};
  if (type == kStrings) result.shape = {std::ssize(result.words)};
  return result;
}

NodeProto::NodeProto(std::string_view message, int depth) {
  enum : uint8_t { kInput = 1, kOutput, kName, kType, kAttribute, kDomain = 7, kOverload };
  Field::each(message, [&](Field& field) {
    if (field.number() == kInput) inputs.push_back(field.bytes());
    if (field.number() == kOutput) outputs.push_back(field.bytes());
    if (field.number() == kName) name = field.bytes();
    if (field.number() == kType) type = field.bytes();
    if (field.number() == kAttribute) attributes.emplace_back(field.bytes(), depth);
    if (field.number() == kDomain) domain = domain_of(field);
    if (field.number() == kOverload) overload = field.bytes();
  });
  if (type.empty()) fail(ErrorCode::kFormat, "node '", label(), "' has no op type");
}

std::string_view NodeProto::label() const {
  if (!outputs.empty() && !outputs[0].empty()) return outputs[0];
  return name.empty() ? type : name;
}

Body Body::of_graph(const Message& message, int depth) {
  enum : uint8_t { kNode = 1, kInitializer = 5, kInput = 11, kOutput = 12, kSparse = 15 };
  if (depth > kMaxNesting) fail(ErrorCode::kLimit, "subgraphs nest at most ", kMaxNesting, " deep");
  Body body;
  Field::each(message, [&](Field& field) {
    const uint32_t number = field.number();
    if (number == kNode) body.nodes.emplace_back(field.bytes(), depth);
    if (number == kInput) body.inputs.push_back(value_info(field.bytes()));
    if (number == kOutput) body.outputs.push_back(value_info(field.bytes()));
    if (number == kInitializer || number == kSparse) {
      body.initializers.push_back({field.bytes(), number == kSparse});
    }
  });
  body.link();
  return body;
}

Function::Function(std::string_view message) {
  enum : uint8_t { kName = 1, kInput = 4, kOutput, kNode = 7, kOpset = 9, kDomain, kDefault };
  constexpr uint32_t kOverload = 13;
  std::string_view domain;
  Field::each(message, [&](Field& field) {
    if (field.number() == kInput) body.inputs.push_back({field.bytes()});
    if (field.number() == kOutput) body.outputs.push_back({field.bytes()});
    if (field.number() == kNode) body.nodes.emplace_back(field.bytes(), 0);
    if (field.number() == kOpset) read_opset(field.bytes(), opset);
    if (field.number() == kDomain) domain = domain_of(field);
    if (field.number() == kDefault) defaults.emplace_back(field.bytes(), 0);
  });
  key = key_of(domain, Field::last(message, kName), Field::last(message, kOverload));
  body.link();
}

std::string Function::key_of(std::string_view domain, std::string_view name,
                             std::string_view overload) {
  return text(domain, domain.empty() ? "" : ".", name, overload.empty() ? "" : ":", overload);
}

Model::Model(std::string_view file) {
  enum : uint8_t { kVersion = 1, kGraph = 7, kOpset = 8, kFunction = 25 };
  Field::each(file, [&](Field& field) {
    if (field.number() == kVersion) ir_version = field.integer();
    if (field.number() == kOpset) read_opset(field.bytes(), opset);
    if (field.number() == kFunction) functions.emplace_back(field.bytes());
  });
  const std::optional<Message> message = Message(file).find(kGraph);
  if (!message) fail(ErrorCode::kFormat, "it holds no graph");
  graph = Body::of_graph(*message, 0);
}

}  // namespace nd::onnx
