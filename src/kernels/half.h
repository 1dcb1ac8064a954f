#pragma once

#include <bit>
#include <cmath>
#include <cstdint>

// Conversions of the 16-bit floats, free of branches so that loops over them vectorise.
namespace nd::kernels {

inline float bfloat16_to_float(uint16_t bits) { return std::bit_cast<float>(uint32_t{bits} << 16); }

inline uint16_t float_to_bfloat16(float value) {
  const auto bits = std::bit_cast<uint32_t>(value);
  const uint32_t rounded = bits + 0x7FFF + ((bits >> 16) & 1);
  const uint32_t quiet_nan = bits | 0x00400000;
  return (std::isnan(value) ? quiet_nan : rounded) >> 16;
}

inline float float16_to_float(uint16_t bits) {
  const uint32_t sign = (uint32_t{bits} & 0x8000) << 16;
  const uint32_t magnitude = (uint32_t{bits} & 0x7FFF) << 13;
  const uint32_t rebiased = magnitude + (112U << 23);
  // A subnormal is the normal number with the same fraction, less its implied one.
  const float subnormal = std::bit_cast<float>(rebiased + (1U << 23)) - 0x1p-14F;
  uint32_t result = magnitude < (1U << 23) ? std::bit_cast<uint32_t>(subnormal) : rebiased;
  result = magnitude >= (31U << 23) ? magnitude | 0x7F800000 : result;
  return std::bit_cast<float>(sign | result);
}

inline uint16_t float_to_float16(float value) {
  const auto bits = std::bit_cast<uint32_t>(value);
  const uint32_t magnitude = bits & 0x7FFFFFFF;
  const uint32_t normal = (magnitude - (112U << 23) + 0xFFF + ((magnitude >> 13) & 1)) >> 13;
  // Beside 0.5, a float's last bit is worth 2^-24: the addition rounds as a subnormal does.
  const uint32_t subnormal = std::bit_cast<uint32_t>(std::fabs(value) + 0.5F) - 0x3F000000;
  uint32_t result = magnitude < (113U << 23) ? subnormal : normal;
  result = magnitude >= (143U << 23) ? 0x7C00 : result;
  result = magnitude > 0x7F800000 ? 0x7E00 : result;
  return ((bits >> 16) & 0x8000) | result;
}

/// Rounds to odd, so that rounding the result again to 16 bits equals rounding the value once.
inline float to_odd_float(double value) {
  const auto nearest = static_cast<float>(value);
  auto bits = std::bit_cast<uint32_t>(nearest);
  bits -= std::fabs(static_cast<double>(nearest)) > std::fabs(value);
  return std::bit_cast<float>(bits | (static_cast<double>(nearest) != value));
}

}  // namespace nd::kernels
