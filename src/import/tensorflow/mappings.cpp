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

NamedArguments poisson(const Translation& t) {
  return {{"shape", t.input_with_rank(0, 1)},
          {"rate", t.inputs[1]},
          {"dtype", t.node.dtype("dtype").value_or(DType::kInt64)},
          {"validate", false},
          {"stream", t.stream()}};
}

constexpr Mapping kMappings[] = {
    {"Identity", "identity", 1, unary},
    {"Lu", "lu", 1, lu},
    {"OneHot", "onehot", 4, one_hot},
    {"RandomPoisson", "random_poisson", 2, poisson},
    {"RandomPoissonV2", "random_poisson", 2, poisson},
    {"Rank", "rank", 1, unary},
};

}  // namespace

std::span<const Mapping> mappings() { return kMappings; }

}  // namespace nd::tensorflow
