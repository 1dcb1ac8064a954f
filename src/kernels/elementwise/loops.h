#pragma once

#include <cstddef>

#include "core/dtype.h"

namespace nd::kernels {

/// Computes `count` contiguous elements. The output may be exactly one of the inputs.
using Loop = void (*)(const void* const* inputs, void* output, size_t count);

/// The loops of one function, by the dtype of its inputs.
struct Loops {
  Loop by_dtype[kDTypeCount] = {};

  constexpr Loop operator[](DType dtype) const { return by_dtype[static_cast<size_t>(dtype)]; }

  constexpr Loops with(DType dtype, Loop loop) const {
    Loops result = *this;
    result.by_dtype[static_cast<size_t>(dtype)] = loop;
    return result;
  }

  /// These loops, and the other's where these have none.
  constexpr Loops operator|(Loops other) const {
    for (size_t i = 0; i < kDTypeCount; ++i) {
      if (by_dtype[i]) other.by_dtype[i] = by_dtype[i];
    }
    return other;
  }

  /// A narrow dtype without a loop of its own computes through a 32-bit one.
  constexpr DType computed_as(DType dtype) const {
    if ((*this)[dtype] || is_complex(dtype)) return dtype;
    return is_float(dtype) ? DType::kFloat32 : DType::kInt32;
  }
};

}  // namespace nd::kernels
