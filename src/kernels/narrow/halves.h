#pragma once

#include <cstddef>
#include <cstdint>

namespace nd::kernels {

/// A contiguous matrix of float16 or bfloat16.
struct HalfMatrix {
  const uint16_t* bits;
  bool is_bfloat;
  /// Whether one row may take the quick way, which cannot read an infinity or a NaN of float16.
  bool can_stream = false;
};

bool are_finite_halves(const uint16_t* bits, size_t count);

/// The sums are plain, so a much longer one would lose accuracy.
inline constexpr int64_t kMaxHalfDepth = 16384;

/// C = A·B, for contiguous A of m×k and C of m×n, and sizes above zero.
void multiply_halves(size_t m, size_t n, size_t k, const float* a, const HalfMatrix& b, float* c);

}  // namespace nd::kernels
