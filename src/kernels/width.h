#pragma once

#include <cstddef>
#include <cstdint>

namespace nd::kernels {

/// Calls `body(T{})` with the unsigned integer `width` bytes wide. Moving data needs only these
/// four variants.
template <class Body>
void by_width(size_t width, Body body) {
  if (width == 4) return body(uint32_t{});
  if (width == 8) return body(uint64_t{});
  if (width == 2) return body(uint16_t{});
  body(uint8_t{});
}

}  // namespace nd::kernels
