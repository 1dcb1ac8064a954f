#pragma once

#include "import/translate.h"

namespace nd::tensorflow {

std::span<const Mapping> core_mappings();

std::span<const Mapping> math_mappings();

std::span<const Mapping> array_mappings();

std::span<const Mapping> random_mappings();

std::span<const Mapping> image_mappings();

inline constexpr MappingFamily kMappingFamilies[] = {
    core_mappings,

    math_mappings,

    array_mappings,

    random_mappings,

    image_mappings,
};

}  // namespace nd::tensorflow
