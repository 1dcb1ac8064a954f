#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "array/ndarray.h"

// Views into the file's bytes. Attributes are parsed only when a translation asks for them.
namespace nd::tensorflow {

struct NodeInput {
  std::string_view node;
  uint32_t output = 0;
  bool is_control = false;
};

struct NodeDef {
  std::string_view name;
  std::string_view op;
  std::vector<NodeInput> inputs;
  std::vector<std::pair<std::string_view, std::string_view>> attributes;

  // Each gives nothing for an attribute that is absent, as a default one may be.
  std::optional<int64_t> integer(std::string_view key) const;
  std::optional<DType> dtype(std::string_view key) const;
  /// Nothing, too, for a shape of unknown rank.
  std::optional<Shape> shape(std::string_view key) const;
  NDArray tensor(std::string_view key) const;
};

struct GraphDef {
  explicit GraphDef(std::string_view file);

  std::vector<NodeDef> nodes;
  int64_t producer_version = 0;
};

}  // namespace nd::tensorflow
