#pragma once

#include <memory>
#include <optional>
#include <unordered_map>

#include "import/onnx/labels.h"
#include "import/onnx/tensor_proto.h"

// The messages of an ONNX file. They hold views of its bytes.
namespace nd::onnx {

struct Body;

struct Attribute {
  /// AttributeProto's types. Up to kStrings, a value's field has the next number.
  enum Type : uint8_t {
    kFloat = 1,
    kInt,
    kString,
    kTensor,
    kGraph,
    kFloats,
    kInts,
    kStrings,
    kSparseTensor = 11,
  };

  Attribute(std::string_view message, int depth);

  // Each of these reads a single value as a list of one, and is empty for another type.
  Dims integers() const;
  std::vector<double> reals() const;
  std::vector<std::string_view> strings() const;
  std::optional<Tensor> tensor() const;
  /// Its integers as an int64 vector, or else its reals as a float32 one.
  NDArray numbers() const;
  /// Its string, strings or tensor of strings.
  std::optional<TextTensor> text() const;

  std::string_view message;
  std::string_view name;
  /// In a function: the attribute of the call that gives the value.
  std::string_view reference;
  int64_t type = 0;
  std::unique_ptr<Body> graph;
};

struct NodeProto {
  NodeProto(std::string_view message, int depth);

  /// For messages: its first output's name, which its node takes, or else its own.
  std::string_view label() const;

  std::string_view name;
  std::string_view type;
  /// Empty for the default domain.
  std::string_view domain;
  std::string_view overload;
  /// An optional one that is left out has the empty name.
  std::vector<std::string_view> inputs;
  std::vector<std::string_view> outputs;
  std::vector<Attribute> attributes;
};

struct ValueInfo {
  std::string_view name;
  /// A TypeProto; a function's values have none.
  Message type;
  /// Once imported, for an input or output of the model: see labels.h.
  std::optional<Labels> labels;
};

/// The nodes of a graph or function, and the values that they pass by name.
struct Body {
  static Body of_graph(const Message& message, int depth);

  /// Numbers the values and orders the nodes, once the lists are filled.
  void link();
  std::optional<uint32_t> slot_of(std::string_view name) const;

  std::vector<ValueInfo> inputs;
  std::vector<ValueInfo> outputs;
  std::vector<Tensor> initializers;
  std::vector<NodeProto> nodes;

  /// The number of each value that it defines.
  std::unordered_map<std::string_view, uint32_t> slots;
  /// The nodes, each after those whose values it or its subgraphs read.
  std::vector<uint32_t> order;
  /// The values that it reads from the graphs around it.
  std::vector<std::string_view> outer_names;
};

struct Function {
  explicit Function(std::string_view message);

  /// What tells a function from the others, and a call from other nodes.
  static std::string key_of(std::string_view domain, std::string_view name,
                            std::string_view overload);

  std::string key;
  Body body;
  std::vector<Attribute> defaults;
  /// That of the default domain, if it names one.
  std::optional<int64_t> opset;
  /// Whether a call of it is being translated.
  bool is_active = false;
};

struct Model {
  explicit Model(std::string_view file);

  Body graph;
  std::vector<Function> functions;
  std::optional<int64_t> opset;
  int64_t ir_version = 0;
};

}  // namespace nd::onnx
