#include "import/tensorflow/mappings/families.h"

namespace nd::tensorflow {
namespace {

constexpr Mapping kMappings[] = {
    {"Lu", "lu(a, indexDtype=@output_idx_type)"},
};

}  // namespace

std::span<const Mapping> math_mappings() { return kMappings; }

}  // namespace nd::tensorflow
