#pragma once

#include "ops/registry/op.h"

// ONNX's op types that are more than one of our ops under another name.
namespace nd::onnx {

std::span<const Op> control_ops();

inline constexpr Family kFamilies[] = {
    control_ops,
};

}  // namespace nd::onnx
