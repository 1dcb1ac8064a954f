#pragma once

#include "ops/registry/op.h"

// ONNX's op types that are more than one of our ops under another name.
namespace nd::onnx {

std::span<const Op> activation_ops();
std::span<const Op> attention_ops();
std::span<const Op> control_ops();
std::span<const Op> convolution_ops();
std::span<const Op> creation_ops();
std::span<const Op> index_ops();
std::span<const Op> layer_ops();
std::span<const Op> loss_ops();
std::span<const Op> math_ops();
std::span<const Op> normalization_ops();
std::span<const Op> pooling_ops();
std::span<const Op> quantized_ops();
std::span<const Op> recurrent_ops();
std::span<const Op> reduce_ops();
std::span<const Op> sequence_ops();
std::span<const Op> shape_ops();
std::span<const Op> slice_ops();
std::span<const Op> sort_ops();

std::span<const Op> resize_ops();
std::span<const Op> sampling_ops();
std::span<const Op> box_ops();
std::span<const Op> signal_ops();

// onnxruntime's own, of the domain com.microsoft.
std::span<const Op> fused_layer_ops();
std::span<const Op> group_query_attention_ops();
std::span<const Op> multi_head_attention_ops();
std::span<const Op> packed_weight_ops();
std::span<const Op> quantized_layer_ops();

// Of the domain ai.onnx.ml.
std::span<const Op> feature_ops();
std::span<const Op> model_ops();

inline constexpr Family kFamilies[] = {
    activation_ops,
    attention_ops,
    control_ops,
    convolution_ops,
    creation_ops,
    index_ops,
    layer_ops,
    loss_ops,
    math_ops,
    normalization_ops,
    pooling_ops,
    quantized_ops,
    recurrent_ops,
    reduce_ops,
    sequence_ops,
    shape_ops,
    slice_ops,
    sort_ops,

    resize_ops,
    sampling_ops,
    box_ops,
    signal_ops,

    fused_layer_ops,
    group_query_attention_ops,
    multi_head_attention_ops,
    packed_weight_ops,
    quantized_layer_ops,

    feature_ops,
    model_ops,
};

}  // namespace nd::onnx
