#pragma once

#include "import/translate.h"

namespace nd::onnx {

std::span<const Mapping> math_mappings();

inline constexpr MappingFamily kMappingFamilies[] = {
    math_mappings,
};

}  // namespace nd::onnx
