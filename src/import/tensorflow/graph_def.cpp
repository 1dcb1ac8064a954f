#include "import/tensorflow/graph_def.h"

#include <algorithm>
#include <charconv>
#include <unordered_map>

#include "core/error.h"
#include "import/tensorflow/tensor_proto.h"

namespace nd::tensorflow {
namespace {

NodeDef parse_node(std::string_view message) {
  enum : uint8_t { kName = 1, kOp = 2, kInput = 3, kAttribute = 5 };
  NodeDef node;
  Field::each(message, [&](Field& field) {
    if (field.number() == kName) node.name = field.bytes();
    if (field.number() == kOp) node.op = field.bytes();
    if (field.number() == kInput) node.inputs.emplace_back(field.bytes());
    if (field.number() == kAttribute) node.attributes.push_back(field.map_entry());
  });
  if (node.name.empty() || node.op.empty()) fail(ErrorCode::kFormat, "a node has no name or op");
  if (!std::ranges::is_sorted(node.inputs, {}, &NodeInput::is_control)) {
    fail(ErrorCode::kFormat, "node '", node.name, "' has a control input before a data input");
  }
  return node;
}

void expect_kind(const Field& field, std::string_view key, NodeDef::Kind kind) {
  if (field.number() == kind) return;
  fail(ErrorCode::kFormat, "attribute '", key, "' holds the wrong kind of value");
}

}  // namespace

NodeInput::NodeInput(std::string_view text) : node(text), is_control(text.starts_with('^')) {
  if (is_control) node.remove_prefix(1);
  const size_t last = node.rfind(':');
  if (is_control || last == std::string_view::npos) return;
  const auto [end, error] = std::from_chars(&text[last] + 1, &text.back() + 1, output);
  if (error == std::errc() && end == &text.back() + 1) node = node.substr(0, last);
  if (const size_t first = node.find(':'); first != std::string_view::npos) {
    result = node.substr(first + 1);
    node = node.substr(0, first);
  }
}

void NodeDef::read(std::string_view key, FunctionRef<void(Field&)> visit) const {
  for (const auto& [attribute, value] : attributes) {
    if (attribute == key) Field::each(value, visit);
  }
}

std::optional<int64_t> NodeDef::integer(std::string_view key) const {
  std::optional<int64_t> value;
  read(key, [&](Field& field) {
    expect_kind(field, key, kInteger);
    value = field.integer();
  });
  return value;
}

std::optional<DType> NodeDef::dtype(std::string_view key) const {
  std::optional<DType> value;
  read(key, [&](Field& field) {
    expect_kind(field, key, kType);
    value = parse_dtype(field.integer());
  });
  return value;
}

std::optional<std::string_view> NodeDef::message(std::string_view key, Kind kind) const {
  std::optional<std::string_view> value;
  read(key, [&](Field& field) {
    expect_kind(field, key, kind);
    value = field.bytes();
  });
  return value;
}

std::vector<std::string_view> NodeDef::messages(std::string_view key, Kind kind) const {
  return Field::all(message(key, kList).value_or(""), kind);
}

FunctionDef::FunctionDef(std::string_view message) {
  enum : uint8_t { kSignature = 1, kNode = 3, kResult = 4, kEffect = 6 };
  enum : uint8_t { kName = 1, kInput = 2, kOutput = 3 };
  const std::string_view signature = Field::last(message, kSignature);
  for (std::string_view input : Field::all(signature, kInput)) {
    nodes.push_back({Field::last(input, kName), "_Arg"});
  }
  argument_count = nodes.size();
  std::unordered_map<std::string_view, uint32_t> places;
  for (std::string_view output : Field::all(signature, kOutput)) {
    places.emplace(Field::last(output, kName), results.size());
    results.emplace_back("");
  }
  Field::each(message, [&](Field& field) {
    if (field.number() == kNode) nodes.push_back(parse_node(field.bytes()));
    if (field.number() == kEffect) effects.emplace_back(field.map_entry().second).is_control = true;
    if (field.number() != kResult) return;
    const auto [name, value] = field.map_entry();
    if (places.contains(name)) results[places[name]] = NodeInput(value);
  });
}

GraphDef::GraphDef(std::string_view file) : byte_count(file.size()) {
  enum : uint8_t { kNode = 1, kLibrary = 2, kVersions = 4, kProducer = 1, kFunction = 1 };
  enum : uint8_t { kSignature = 1, kName = 1 };
  Field::each(file, [&](Field& field) {
    if (field.number() == kNode) nodes.push_back(parse_node(field.bytes()));
    if (field.number() == kLibrary) {
      for (std::string_view function : Field::all(field.bytes(), kFunction)) {
        functions.emplace_back(Field::last(Field::last(function, kSignature), kName), function);
      }
    }
    if (field.number() != kVersions) return;
    Field::each(field.bytes(), [&](Field& version) {
      if (version.number() == kProducer) producer_version = version.integer();
    });
  });
  if (nodes.empty()) fail(ErrorCode::kFormat, file.empty() ? "it is empty" : "it has no nodes");
}

}  // namespace nd::tensorflow
