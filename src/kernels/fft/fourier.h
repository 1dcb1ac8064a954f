#pragma once

#include <cstddef>
#include <cstdint>

#include "core/dtype.h"

namespace nd::kernels {

/// A real signal of n elements has the first n / 2 + 1 terms as its spectrum. Each kind differs
/// from its inverse in the lowest bit.
enum class Transform : uint8_t { kForward, kInverse, kFromReal, kToReal };

/// Transforms contiguous signals of float32 or float64, and multiplies by the scale. Complex
/// numbers are pairs, and the length is not 0. All but those of power_of_two.h are computed in
/// float64.
void fourier(Transform transform, size_t length, double scale, size_t signals, DType dtype,
             const std::byte* x, std::byte* y);

}  // namespace nd::kernels
