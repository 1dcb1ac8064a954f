#pragma once

#include <cstddef>
#include <cstdint>

// The conversions of half.h for float16, on vectors.
namespace nd::kernels {

void widen_float16(const uint16_t* source, float* target, size_t count);
void round_to_float16(const float* source, uint16_t* target, size_t count);

}  // namespace nd::kernels
