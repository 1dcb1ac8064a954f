#pragma once

#include <cstddef>
#include <cstdint>

namespace nd::kernels {

/// C = A·B in wrapping int32, for contiguous A of m×k and B of k×n, whose bytes may be signed. If k
/// is odd, each row of A is followed by a zero.
void integer_gemm(size_t m, size_t n, size_t k, const int16_t* a, const uint8_t* b, bool is_signed,
                  int32_t* c);

}  // namespace nd::kernels
