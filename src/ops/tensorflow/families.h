#pragma once

#include "ops/registry/op.h"

// TensorFlow's op types that are more than one of our ops under another name.
namespace nd::tensorflow {

std::span<const Op> arithmetic_ops();
std::span<const Op> comparison_ops();
std::span<const Op> cast_ops();
std::span<const Op> reduction_ops();
std::span<const Op> linalg_ops();
std::span<const Op> convolution_ops();
std::span<const Op> pooling_ops();
std::span<const Op> normalization_ops();
std::span<const Op> classification_ops();
std::span<const Op> recurrent_ops();
std::span<const Op> slope_ops();
std::span<const Op> control_ops();
std::span<const Op> shape_ops();
std::span<const Op> slice_ops();
std::span<const Op> block_ops();
std::span<const Op> random_ops();
std::span<const Op> gather_ops();
std::span<const Op> segment_ops();
std::span<const Op> search_ops();
std::span<const Op> diagonal_ops();
std::span<const Op> tensor_list_ops();
std::span<const Op> tensor_array_ops();
std::span<const Op> range_ops();
std::span<const Op> state_ops();

std::span<const Op> resize_ops();
std::span<const Op> box_ops();

inline constexpr Family kFamilies[] = {
    arithmetic_ops,  comparison_ops,   cast_ops,          reduction_ops,      linalg_ops,
    convolution_ops, pooling_ops,      normalization_ops, classification_ops, recurrent_ops,
    slope_ops,       control_ops,      shape_ops,         slice_ops,          block_ops,
    random_ops,      gather_ops,       segment_ops,       search_ops,         diagonal_ops,
    tensor_list_ops, tensor_array_ops, range_ops,         resize_ops,         box_ops,
    state_ops,
};

}  // namespace nd::tensorflow
