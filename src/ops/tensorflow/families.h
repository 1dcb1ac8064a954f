#pragma once

#include "ops/registry/op.h"

// TensorFlow's op types that are more than one of our ops under another name.
namespace nd::tensorflow {

std::span<const Op> control_ops();

inline constexpr Family kFamilies[] = {
    control_ops,
};

}  // namespace nd::tensorflow
