#pragma once

#include <cstddef>
#include <cstring>

namespace nd::kernels {

/// memcpy and memset call into the engine, which pays off from about this many bytes.
inline constexpr size_t kBulkBytes = 256;

/// memcpy for runs that are often short. `bytes` is not 0.
inline void copy_bytes(const std::byte* source, std::byte* target, size_t bytes) {
  if (bytes >= kBulkBytes) {
    std::memcpy(target, source, bytes);
  } else if (bytes >= 16) {
#pragma clang loop unroll(disable) vectorize(disable)
    for (size_t i = 0; i + 16 < bytes; i += 16) {
      // Optimisers would otherwise turn this loop back into one call.
      asm("" : "+r"(i));
      std::memcpy(target + i, source + i, 16);
    }
    std::memcpy(target + bytes - 16, source + bytes - 16, 16);
  } else if (bytes >= 8) {
    std::memcpy(target, source, 8);
    std::memcpy(target + bytes - 8, source + bytes - 8, 8);
  } else if (bytes >= 4) {
    std::memcpy(target, source, 4);
    std::memcpy(target + bytes - 4, source + bytes - 4, 4);
  } else {
    target[0] = source[0];
    target[bytes / 2] = source[bytes / 2];
    target[bytes - 1] = source[bytes - 1];
  }
}

}  // namespace nd::kernels
