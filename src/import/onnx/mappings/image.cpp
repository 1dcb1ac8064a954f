#include "import/onnx/mappings/families.h"

namespace nd::onnx {
namespace {

constexpr Mapping kMappings[] = {
    {"Resize", "onnx.Upsample", 10},
    {"Resize", "onnx.Resize", 11},
};

}  // namespace

std::span<const Mapping> image_mappings() { return kMappings; }

}  // namespace nd::onnx
