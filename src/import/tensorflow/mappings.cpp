#include "import/tensorflow/translation.h"

namespace nd::tensorflow {
namespace {

NamedArguments unary(const Translation& t) { return {{"x", t.inputs[0]}}; }

NamedArguments one_hot(const Translation& t) {
  return {
      {"indices", t.inputs[0]}, {"depth", t.input_with_rank(1, 0)}, {"on", t.inputs[2]},
      {"off", t.inputs[3]},     {"axis", t.node.integer("axis")},   {"dtype", t.node.dtype("T")}};
}

NamedArguments lu(const Translation& t) {
  return {{"a", t.inputs[0]}, {"indexDtype", t.node.dtype("output_idx_type")}};
}

constexpr Mapping kMappings[] = {
    {"Identity", "identity", 1, unary},
    {"Lu", "lu", 1, lu},
    {"OneHot", "onehot", 4, one_hot},
    {"Rank", "rank", 1, unary},
};

}  // namespace

std::span<const Mapping> mappings() {
  static const std::vector<Mapping> all = [] {
    std::vector<Mapping> joined;
    for (const auto family : {std::span<const Mapping>(kMappings), random_mappings()}) {
      for (const Mapping& mapping : family) joined.push_back(mapping);
    }
    return joined;
  }();
  return all;
}

}  // namespace nd::tensorflow
