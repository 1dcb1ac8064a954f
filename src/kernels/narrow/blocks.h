#pragma once

#include <cstddef>
#include <cstdint>

namespace nd::kernels {

/// A matrix in which each column is a run of blocks, and a block's elements are
/// (level − zero point) × scale. Levels and packed zero points fill bytes from the low bits up.
struct BlockMatrix {
  size_t bits;   // 2, 4 or 8
  size_t block;  // a power of two, at least 16
  size_t blocks_per_column;
  const uint8_t* levels;
  const float* scales;
  /// Each column's begin at a byte. With neither kind, the zero point is the middle level.
  const uint8_t* packed_zeros = nullptr;
  const float* float_zeros = nullptr;
};

/// C = A·B, for contiguous A of m×k and C of m×n, and sizes above zero. With `quantizes_a`, each
/// block of a row of A is first rounded to int8, with a scale of its own; that needs 4 or 8 bits,
/// and whole zero points.
void multiply_blocks(size_t m, size_t n, size_t k, const float* a, const BlockMatrix& b,
                     bool quantizes_a, float* c);

}  // namespace nd::kernels
