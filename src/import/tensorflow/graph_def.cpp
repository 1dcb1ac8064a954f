#include "import/tensorflow/graph_def.h"

#include <charconv>

#include "core/error.h"
#include "import/tensorflow/tensor_proto.h"
#include "import/wire.h"

namespace nd::tensorflow {
namespace {

enum AttributeField : uint8_t { kInteger = 3, kType = 6, kShape = 7, kTensor = 8 };

/// "node", "node:1" or "^node".
NodeInput parse_input(std::string_view input) {
  if (input.starts_with('^')) return {input.substr(1), 0, true};
  const size_t colon = input.rfind(':');
  if (colon == std::string_view::npos) return {input};
  uint32_t output = 0;
  const auto [end, error] = std::from_chars(&input[colon] + 1, &input.back() + 1, output);
  if (error != std::errc() || end != &input.back() + 1) return {input};
  return {input.substr(0, colon), output};
}

NodeDef parse_node(std::string_view message) {
  enum : uint8_t { kName = 1, kOp = 2, kInput = 3, kAttribute = 5, kKey = 1, kValue = 2 };
  NodeDef node;
  Field::each(message, [&](Field& field) {
    if (field.number() == kName) node.name = field.bytes();
    if (field.number() == kOp) node.op = field.bytes();
    if (field.number() == kInput) node.inputs.push_back(parse_input(field.bytes()));
    if (field.number() != kAttribute) return;
    auto& attribute = node.attributes.emplace_back();
    Field::each(field.bytes(), [&](Field& entry) {
      if (entry.number() == kKey) attribute.first = entry.bytes();
      if (entry.number() == kValue) attribute.second = entry.bytes();
    });
  });
  if (node.name.empty() || node.op.empty()) fail(ErrorCode::kFormat, "a node has no name or op");
  return node;
}

/// Calls `read` on the attribute's value, which must be of the given kind, if there is one.
void read_attribute(const NodeDef& node, std::string_view key, AttributeField kind,
                    FunctionRef<void(Field&)> read) {
  for (const auto& [name, value] : node.attributes) {
    if (name != key) continue;
    Field::each(value, [&](Field& field) {
      if (field.number() != kind) {
        fail(ErrorCode::kFormat, "attribute '", key, "' holds the wrong kind of value");
      }
      read(field);
    });
  }
}

}  // namespace

std::optional<int64_t> NodeDef::integer(std::string_view key) const {
  std::optional<int64_t> value;
  read_attribute(*this, key, kInteger, [&](Field& field) { value = field.integer(); });
  return value;
}

std::optional<DType> NodeDef::dtype(std::string_view key) const {
  std::optional<DType> value;
  read_attribute(*this, key, kType, [&](Field& field) { value = parse_dtype(field.integer()); });
  return value;
}

std::optional<Shape> NodeDef::shape(std::string_view key) const {
  std::optional<Shape> value;
  read_attribute(*this, key, kShape, [&](Field& field) { value = parse_shape(field.bytes()); });
  return value;
}

NDArray NodeDef::tensor(std::string_view key) const {
  NDArray value;
  read_attribute(*this, key, kTensor, [&](Field& field) { value = parse_tensor(field.bytes()); });
  return value;
}

GraphDef::GraphDef(std::string_view file) try {
  enum : uint8_t { kNode = 1, kVersions = 4, kProducer = 1 };
  Field::each(file, [&](Field& field) {
    if (field.number() == kNode) nodes.push_back(parse_node(field.bytes()));
    if (field.number() != kVersions) return;
    Field::each(field.bytes(), [&](Field& version) {
      if (version.number() == kProducer) producer_version = version.integer();
    });
  });
  if (nodes.empty()) fail(ErrorCode::kFormat, file.empty() ? "it is empty" : "it has no nodes");
} catch (...) {
  if (file.starts_with("node {")) {
    fail(ErrorCode::kFormat, "this is a GraphDef in text form (.pbtxt): save it as binary");
  }
  if (file.starts_with("\x08\x01\x12")) {
    fail(ErrorCode::kFormat, "this is a SavedModel's saved_model.pb, not a GraphDef");
  }
  rethrow_in("could not read the file as a binary TensorFlow GraphDef");
}

}  // namespace nd::tensorflow
