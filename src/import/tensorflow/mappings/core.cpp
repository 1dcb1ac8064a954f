#include "import/tensorflow/mappings/families.h"

namespace nd::tensorflow {
namespace {

constexpr Mapping kMappings[] = {
    {"RefSwitch", "tf.Switch"},
    {"StopGradient", "stop_gradient(x)"},
};

}  // namespace

std::span<const Mapping> core_mappings() { return kMappings; }

}  // namespace nd::tensorflow
