#pragma once

#include "kernels/narrow/blocks.h"

// Between a BlockMatrix and its columns as contiguous runs of k numbers.
namespace nd::kernels {

void decode_blocks(size_t n, size_t k, const BlockMatrix& b, float* columns);

/// Decodes part of a column, from a multiple of 16 on and 16 at a time, as runs of 8 numbers that
/// begin `stride` apart.
void decode_runs(const BlockMatrix& b, size_t column, size_t first, size_t count, size_t stride,
                 float* runs);

/// Adds the offset to each of a column's levels, and packs them into bytes that hold zeros.
void pack_levels(size_t k, const uint8_t* levels, uint8_t offset, size_t bits, uint8_t* packed);

/// Rounds a column into bytes that hold zeros, with packed zero points. Zero stays exact. Its
/// numbers must be far from overflow.
void encode_column(size_t k, const float* column, size_t bits, size_t block, uint8_t* levels,
                   float* scales, uint8_t* zeros);

/// The longest block that encode_column() takes.
inline constexpr size_t kMaxEncodedBlock = 128;

}  // namespace nd::kernels
