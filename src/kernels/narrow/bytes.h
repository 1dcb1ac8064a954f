#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/elementwise/loops.h"

namespace nd::kernels {

/// Bytes less their zero points, as int16.
extern const Loops kCentre;

/// A contiguous matrix of int8 or uint8.
struct ByteMatrix {
  const uint8_t* levels;
  bool is_signed;
  /// One for each column, of the levels' type, or null for zeros.
  const uint8_t* zeros = nullptr;
  /// Whether toggle_byte_strips() has packed it.
  bool is_packed = false;
};

/// Packs a k×n matrix within its own memory or unpacks it, and flips the flag. If it throws,
/// nothing has changed.
void toggle_byte_strips(size_t k, size_t n, bool is_signed, uint8_t* b, bool& is_packed);

/// C = A·(B − its zero points) in wrapping int32, for contiguous A of m×k and C of m×n, and sizes
/// above zero. If k is odd, each row of A is followed by a zero.
void multiply_bytes(size_t m, size_t n, size_t k, const int16_t* a, const ByteMatrix& b,
                    int32_t* c);

}  // namespace nd::kernels
