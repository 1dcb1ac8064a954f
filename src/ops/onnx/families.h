#pragma once

#include "ops/registry/op.h"

// ONNX's op types that are more than one of our ops under another name.
namespace nd::onnx {

std::span<const Op> control_ops();
std::span<const Op> creation_ops();
std::span<const Op> index_ops();
std::span<const Op> math_ops();
std::span<const Op> reduce_ops();
std::span<const Op> shape_ops();
std::span<const Op> slice_ops();
std::span<const Op> sort_ops();

inline constexpr Family kFamilies[] = {
    control_ops, creation_ops, index_ops, math_ops, reduce_ops, shape_ops, slice_ops, sort_ops,
};

}  // namespace nd::onnx
