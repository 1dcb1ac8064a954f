#pragma once

#include <cstdint>
#include <string_view>

namespace nd::kernels {

/// CRC-32C (Castagnoli) of the bytes, continuing from that of any bytes before them.
uint32_t crc32c(std::string_view bytes, uint32_t before = 0);

}  // namespace nd::kernels
