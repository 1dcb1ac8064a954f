#pragma once

#include "primitives/index/positions.h"
#include "primitives/linalg/quantized_matmul.h"

// Float weights that are held in a narrow form. Products and lookups read that, however an op
// spells them. Anything else that reads the elements widens them all, once.
namespace nd {

/// An n×k matrix whose rows are in blocks, as block_matmul() takes them, with float32 scales.
struct BlockRows {
  NDArray levels;
  NDArray scales;
  NDArray zeros;
  BlockFormat format;
  int64_t k;
};

/// Each needs a result of Buffer::kLargeBytes or more.
NDArray narrow_weights(const BlockRows& rows, DType dtype);
/// As float32, from float16 or bfloat16 that fill their buffer.
NDArray narrow_weights(const NDArray& halves);

/// matmul(a, b), whose dtype is given. Null unless a factor is such weights, in a layout that
/// serves.
NDArray narrow_product(const NDArray& a, const NDArray& b, DType dtype);
/// Likewise for gather().
NDArray narrow_lookup(const NDArray& x, const Selection& selection);

}  // namespace nd
