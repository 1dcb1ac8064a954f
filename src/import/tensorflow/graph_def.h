#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "array/ndarray.h"
#include "import/wire.h"

// Views into the file's bytes. Attributes and functions are parsed only when they are needed.
namespace nd::tensorflow {

/// "node", "node:1" or "^node"; in a function also "node:result:1".
struct NodeInput {
  explicit NodeInput(std::string_view text);

  std::string_view node;
  std::string_view result;
  uint32_t output = 0;
  bool is_control = false;
  /// The node's place in its Body.
  uint32_t source = 0;
};

struct NodeDef {
  /// The field of an AttrValue, or of its list, that holds each kind.
  enum Kind : uint8_t {
    kList = 1,
    kText = 2,
    kInteger = 3,
    kReal = 4,
    kBool = 5,
    kType = 6,
    kShape = 7,
    kTensor = 8,
    kListedFunction = 9,
    kFunction = 10,
  };

  std::string_view name;
  std::string_view op;
  /// Control inputs come last.
  std::vector<NodeInput> inputs;
  std::vector<std::pair<std::string_view, std::string_view>> attributes;

  /// Visits the field that holds an attribute's value, if the node has that attribute.
  void read(std::string_view key, FunctionRef<void(Field&)> visit) const;

  // Each gives nothing for an attribute that is absent, as a default one may be.
  std::optional<int64_t> integer(std::string_view key) const;
  std::optional<DType> dtype(std::string_view key) const;
  /// The bytes of a string, shape, tensor or function.
  std::optional<std::string_view> message(std::string_view key, Kind kind) const;
  std::vector<std::string_view> messages(std::string_view key, Kind kind) const;
};

/// Its arguments stand first among its nodes, with the op type "_Arg".
struct FunctionDef {
  explicit FunctionDef(std::string_view message);

  std::vector<NodeDef> nodes;
  size_t argument_count = 0;
  std::vector<NodeInput> results;
  /// The nodes that every call runs.
  std::vector<NodeInput> effects;
};

struct GraphDef {
  explicit GraphDef(std::string_view file);

  std::vector<NodeDef> nodes;
  /// The name and message of each function.
  std::vector<std::pair<std::string_view, std::string_view>> functions;
  int64_t producer_version = 0;
  size_t byte_count;
};

}  // namespace nd::tensorflow
