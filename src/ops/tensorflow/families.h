#pragma once

#include "ops/registry/op.h"

// TensorFlow's op types that are more than one of our ops under another name.
namespace nd::tensorflow {

std::span<const Op> control_ops();
std::span<const Op> shape_ops();
std::span<const Op> slice_ops();
std::span<const Op> range_ops();

inline constexpr Family kFamilies[] = {
    shape_ops,
    slice_ops,
    range_ops,
    control_ops,
};

}  // namespace nd::tensorflow
