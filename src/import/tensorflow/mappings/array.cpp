#include "import/tensorflow/mappings/families.h"

namespace nd::tensorflow {
namespace {

constexpr Mapping kMappings[] = {
    {"OneHot", "onehot(indices, depth:0, on, off, axis=@axis, dtype=@T)"},
    {"Rank", "rank(x)"},
};

}  // namespace

std::span<const Mapping> array_mappings() { return kMappings; }

}  // namespace nd::tensorflow
