#pragma once

#include <bit>
#include <cstddef>

#include "core/dtype.h"

namespace nd::kernels {

constexpr bool suits_power_of_two(size_t length) {
  return std::has_single_bit(length) && length >= 64 && length <= size_t{1} << 24;
}

/// fourier() for complex signals of such a length, in the precision of their own parts.
void fourier_of_power_of_two(bool is_inverse, size_t length, double scale, size_t signals,
                             DType dtype, const std::byte* x, std::byte* y);

}  // namespace nd::kernels
