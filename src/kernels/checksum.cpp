#include "kernels/checksum.h"

#include <cstring>

namespace nd::kernels {
namespace {

constexpr uint32_t kPolynomial = 0x82f63b78;
constexpr size_t kStride = 8;
/// A long first call would never leave V8's unoptimised code.
constexpr size_t kBytesPerCall = 16384;

/// What a byte adds when k more follow it. Filled at run time, to keep 8 kB out of the download.
uint32_t tables[kStride][256];

void fill_tables() {
  for (uint32_t byte = 0; byte < 256; ++byte) {
    uint32_t crc = byte;
#pragma clang loop unroll(disable)
    for (size_t bit = 0; bit < 8 * kStride; ++bit) {
      crc = (crc >> 1) ^ (crc & 1 ? kPolynomial : 0);
      tables[bit / 8][byte] = crc;
    }
  }
}

[[gnu::noinline]] uint32_t advance(uint32_t crc, std::string_view bytes) {
  for (; bytes.size() >= kStride; bytes.remove_prefix(kStride)) {
    uint64_t word = 0;
    std::memcpy(&word, bytes.data(), kStride);
    word ^= crc;
    crc = 0;
    for (size_t i = 0; i < kStride; ++i) crc ^= tables[kStride - 1 - i][(word >> 8 * i) & 0xff];
  }
  for (const char byte : bytes) crc = (crc >> 8) ^ tables[0][(crc ^ byte) & 0xff];
  return crc;
}

}  // namespace

uint32_t crc32c(std::string_view bytes, uint32_t before) {
  if (tables[0][1] == 0) fill_tables();
  uint32_t crc = ~before;
  while (!bytes.empty()) {
    const std::string_view part = bytes.substr(0, kBytesPerCall);
    crc = advance(crc, part);
    bytes.remove_prefix(part.size());
  }
  return ~crc;
}

}  // namespace nd::kernels
