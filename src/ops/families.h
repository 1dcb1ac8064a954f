#pragma once

#include "ops/registry/op.h"

// Each family lists its ops explicitly, because linkers drop objects that register themselves.
namespace nd {

std::span<const Op> creation_ops();
std::span<const Op> range_ops();
std::span<const Op> diagonal_ops();

std::span<const Op> arithmetic_ops();
std::span<const Op> comparison_ops();
std::span<const Op> logic_ops();
std::span<const Op> exponential_ops();
std::span<const Op> trigonometric_ops();
std::span<const Op> special_ops();
std::span<const Op> complex_ops();

std::span<const Op> reduce_ops();
std::span<const Op> statistics_ops();
std::span<const Op> quantile_ops();
std::span<const Op> sort_ops();
std::span<const Op> histogram_ops();
std::span<const Op> covariance_ops();
std::span<const Op> calculus_ops();
std::span<const Op> polynomial_ops();
std::span<const Op> correlation_ops();

std::span<const Op> convolution_ops();
std::span<const Op> pooling_ops();

std::span<const Op> shape_ops();
std::span<const Op> join_ops();
std::span<const Op> repeat_ops();
std::span<const Op> editing_ops();
std::span<const Op> index_ops();
std::span<const Op> gather_ops();
std::span<const Op> segment_ops();

std::span<const Op> activation_ops();
std::span<const Op> layer_ops();
std::span<const Op> normalization_ops();
std::span<const Op> recurrent_ops();
std::span<const Op> attention_ops();
std::span<const Op> rotary_ops();
std::span<const Op> quantization_ops();
std::span<const Op> loss_ops();
std::span<const Op> metric_ops();
std::span<const Op> initializer_ops();

std::span<const Op> linalg_ops();
std::span<const Op> product_ops();
std::span<const Op> decomposition_ops();
std::span<const Op> norm_ops();

std::span<const Op> random_ops();
std::span<const Op> stateless_random_ops();

std::span<const Op> gradient_ops();

std::span<const Op> geometry_ops();
std::span<const Op> color_ops();
std::span<const Op> box_ops();
std::span<const Op> fft_ops();

std::span<const Op> filter_ops();
std::span<const Op> distance_ops();

inline constexpr Family kFamilies[] = {
    creation_ops,      range_ops,
    diagonal_ops,

    arithmetic_ops,    comparison_ops,
    logic_ops,         exponential_ops,
    trigonometric_ops, special_ops,
    complex_ops,

    reduce_ops,        statistics_ops,
    quantile_ops,      sort_ops,
    histogram_ops,     covariance_ops,
    calculus_ops,      polynomial_ops,
    correlation_ops,

    convolution_ops,   pooling_ops,

    shape_ops,         join_ops,
    repeat_ops,        index_ops,
    gather_ops,        segment_ops,
    editing_ops,

    activation_ops,    layer_ops,
    normalization_ops, recurrent_ops,
    attention_ops,     rotary_ops,
    quantization_ops,  loss_ops,
    metric_ops,        initializer_ops,

    linalg_ops,        product_ops,
    decomposition_ops, norm_ops,

    random_ops,        stateless_random_ops,

    gradient_ops,

    geometry_ops,      color_ops,
    box_ops,           fft_ops,

    filter_ops,        distance_ops,
};

}  // namespace nd
