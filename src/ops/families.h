#pragma once

#include "ops/registry/op.h"

// Each family lists its ops explicitly, because linkers drop objects that register themselves.
namespace nd {

std::span<const Op> creation_ops();

std::span<const Op> math_ops();

std::span<const Op> reduce_ops();

std::span<const Op> shape_ops();
std::span<const Op> index_ops();

std::span<const Op> linalg_ops();

std::span<const Op> random_ops();

inline constexpr std::span<const Op> (*kFamilies[])() = {
    creation_ops,

    math_ops,

    reduce_ops,

    shape_ops,    index_ops,

    linalg_ops,

    random_ops,
};

}  // namespace nd
