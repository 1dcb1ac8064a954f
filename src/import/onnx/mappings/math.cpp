#include "import/onnx/mappings/families.h"

namespace nd::onnx {
namespace {

constexpr Mapping kMappings[] = {
    {"Add", "add", 7},
    {"Sub", "subtract", 7},
    {"Mul", "multiply", 7},
};

}  // namespace

std::span<const Mapping> math_mappings() { return kMappings; }

}  // namespace nd::onnx
