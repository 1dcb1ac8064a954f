#pragma once

#include "array/ndarray.h"

// Products of floats and quantised weights, which are never widened as a whole. Where the floats
// are quantised too, their gradient is as if they were not.
namespace nd {

class Backward;

struct BlockFormat {
  int64_t bits;   // 2, 4 or 8
  int64_t block;  // a power of two, at least 16
};

/// x [..., k] times the k×n matrix whose column j is (levels[j] − zeros[j]) × scales[j], block by
/// block. The result has x's dtype, and is summed in float32.
///
/// - `levels` is uint8 [n, blocks, block × bits / 8], with the first of a byte in its low bits.
/// - `scales` is float [n, blocks].
/// - `zeros` is float [n, blocks], or uint8 [n, ⌈blocks × bits / 8⌉] and packed as the levels are,
///   or null for the middle level.
///
/// With `quantizes_x`, each block of x is rounded to int8, unless the levels have 2 bits, the zero
/// points are floats, or a block is longer than 256.
NDArray block_matmul(const NDArray& x, const NDArray& levels, const NDArray& scales,
                     const NDArray& zeros, BlockFormat format, bool quantizes_x);

/// The columns of such a matrix, as the rows of a float32 array. The arrays may have any leading
/// axes in place of n, and their floats are float32. No gradient passes.
NDArray dequantize_blocks(const NDArray& levels, const NDArray& scales, const NDArray& zeros,
                          BlockFormat format, int64_t k);

/// Whether the step is of a graph's gradients, and no outer tape follows any input but the first.
bool is_through_frozen_weights(const Backward& b);

/// Fails unless these are the arrays of a k×n matrix.
void require_blocks(const NDArray& levels, const NDArray& scales, const NDArray& zeros,
                    BlockFormat format, int64_t k, int64_t n);

/// The uint8 levels, float32 scale and uint8 zero point that span x's range and zero.
Arrays quantize_dynamically(const NDArray& x);

/// matmul(x, (b − b_zero) × b_scale) in float32, for x as quantize_dynamically() rounds it and b of
/// int8 or uint8. The scale and the zero point, which may be null, are the same along a column.
NDArray dynamic_quantized_matmul(const NDArray& x, const NDArray& b, const NDArray& b_scale,
                                 const NDArray& b_zero);

}  // namespace nd
