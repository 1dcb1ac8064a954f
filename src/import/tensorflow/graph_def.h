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
  std::vector<std::pair<std::string_view, Message>> attributes;

  /// The AttrValue of that name, which is empty if there is none.
  Message attribute(std::string_view key) const;

  // Each gives nothing for an attribute that is absent, as a default one may be.
  std::optional<int64_t> integer(std::string_view key) const;
  std::optional<DType> dtype(std::string_view key) const;
  std::string_view string(std::string_view key) const;
  /// The name of a function.
  std::string_view function(std::string_view key) const;
  /// A list, shape, tensor or function.
  std::optional<Message> message(std::string_view key, Kind kind) const;
  std::vector<std::string_view> messages(std::string_view key, Kind kind) const;
};

/// Which kind of value an AttrValue holds: the last that it gives, or 0 for none.
uint32_t kind_of(const Message& value);

/// Its arguments stand first among its nodes, with the op type "_Arg".
struct FunctionDef {
  explicit FunctionDef(std::string_view message);

  std::vector<NodeDef> nodes;
  size_t argument_count = 0;
  std::vector<NodeInput> results;
  std::vector<std::string_view> result_names;
  /// The nodes that every call runs.
  std::vector<NodeInput> effects;
};

struct GraphDef {
  explicit GraphDef(const Message& file);

  std::vector<NodeDef> nodes;
  /// The name and message of each function.
  std::vector<std::pair<std::string_view, std::string_view>> functions;
  /// The name of each function or op type that has a gradient of its own, and of that one's
  /// function.
  std::vector<std::pair<std::string_view, std::string_view>> gradients;
  int64_t producer_version = 0;
  size_t byte_count;
};

}  // namespace nd::tensorflow
