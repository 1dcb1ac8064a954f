#include "import/tensorflow/graph_def.h"

#include <algorithm>
#include <charconv>
#include <ranges>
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

/// Whether there is a value, which must be of that kind.
bool holds(const Message& value, std::string_view key, NodeDef::Kind kind) {
  const uint32_t found = kind_of(value);
  if (found == 0 || found == kind) return found != 0;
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

uint32_t kind_of(const Message& value) {
  uint32_t kind = 0;
  Field::each(value, [&](Field& field) {
    const uint32_t number = field.number();
    const bool is_number = number >= NodeDef::kInteger && number <= NodeDef::kType;
    if (number <= NodeDef::kFunction && is_number != field.is_delimited()) kind = number;
  });
  return kind;
}

Message NodeDef::attribute(std::string_view key) const {
  for (const auto& [own, value] : std::views::reverse(attributes)) {
    if (own == key) return value;
  }
  return {};
}

std::optional<int64_t> NodeDef::integer(std::string_view key) const {
  const Message value = attribute(key);
  if (!holds(value, key, kInteger)) return std::nullopt;
  return Field::last_integer(value, kInteger);
}

std::optional<DType> NodeDef::dtype(std::string_view key) const {
  const Message value = attribute(key);
  if (!holds(value, key, kType)) return std::nullopt;
  return parse_dtype(Field::last_integer(value, kType));
}

std::string_view NodeDef::string(std::string_view key) const {
  const Message value = attribute(key);
  return holds(value, key, kText) ? Field::last(value, kText) : "";
}

std::string_view NodeDef::function(std::string_view key) const {
  constexpr uint32_t kName = 1;
  return Field::last(message(key, kFunction).value_or(Message()), kName);
}

std::optional<Message> NodeDef::message(std::string_view key, Kind kind) const {
  const Message value = attribute(key);
  return holds(value, key, kind) ? value.find(kind) : std::nullopt;
}

std::vector<std::string_view> NodeDef::messages(std::string_view key, Kind kind) const {
  return Field::all(message(key, kList).value_or(Message()), kind);
}

FunctionDef::FunctionDef(std::string_view message) {
  enum : uint8_t { kSignature = 1, kNode = 3, kResult = 4, kEffect = 6 };
  enum : uint8_t { kName = 1, kInput = 2, kOutput = 3 };
  const Message signature = Message(message).at(kSignature);
  for (std::string_view input : Field::all(signature, kInput)) {
    nodes.push_back({Field::last(input, kName), "_Arg"});
  }
  argument_count = nodes.size();
  std::unordered_map<std::string_view, uint32_t> places;
  for (std::string_view output : Field::all(signature, kOutput)) {
    places.emplace(result_names.emplace_back(Field::last(output, kName)), results.size());
    results.emplace_back("");
  }
  Field::each(message, [&](Field& field) {
    if (field.number() == kNode) nodes.push_back(parse_node(field.bytes()));
    if (field.number() == kEffect)
      effects.emplace_back(field.string_entry().second).is_control = true;
    if (field.number() != kResult) return;
    const auto [name, value] = field.string_entry();
    if (places.contains(name)) results[places[name]] = NodeInput(value);
  });
}

GraphDef::GraphDef(const Message& file) : byte_count(file.size()) {
  enum : uint8_t { kNode = 1, kLibrary = 2, kVersions = 4, kProducer = 1 };
  enum : uint8_t { kFunction = 1, kFunctionGradient, kRegisteredGradient };
  enum : uint8_t { kSignature = 1, kName = 1 };
  for (std::string_view node : Field::all(file, kNode)) nodes.push_back(parse_node(node));
  if (nodes.empty()) fail(ErrorCode::kFormat, byte_count == 0 ? "it is empty" : "it has no nodes");
  producer_version = Field::last_integer(file.at(kVersions), kProducer);
  Field::each(file.at(kLibrary), [&](Field& field) {
    if (field.number() == kFunction) {
      const std::string_view function = field.bytes();
      functions.emplace_back(Field::last(Message(function).at(kSignature), kName), function);
    } else if (field.number() == kFunctionGradient) {
      gradients.push_back(field.string_entry());
    } else if (field.number() == kRegisteredGradient) {
      const auto [function, type] = field.string_entry();
      gradients.emplace_back(type, function);
    }
  });
}

}  // namespace nd::tensorflow
