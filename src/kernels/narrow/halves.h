#pragma once

#include <cstddef>
#include <cstdint>

namespace nd::kernels {

/// A contiguous matrix of float16 or bfloat16.
struct HalfMatrix {
  const uint16_t* bits;
  bool is_bfloat;
};

/// The sums are plain, so a much longer one would lose accuracy.
inline constexpr int64_t kMaxHalfDepth = 16384;

/// C = A·B, for contiguous A of m×k and C of m×n, and sizes above zero.
void multiply_halves(size_t m, size_t n, size_t k, const float* a, const HalfMatrix& b, float* c);

}  // namespace nd::kernels
