#pragma once

#include "import/translate.h"

namespace nd::onnx {

std::span<const Mapping> array_mappings();
std::span<const Mapping> math_mappings();
std::span<const Mapping> nn_mappings();

std::span<const Mapping> image_mappings();

inline constexpr MappingFamily kMappingFamilies[] = {
    array_mappings,
    math_mappings,
    nn_mappings,

    image_mappings,
};

}  // namespace nd::onnx
