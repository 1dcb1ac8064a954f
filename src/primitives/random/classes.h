#pragma once

#include "array/ndarray.h"
#include "primitives/random/stream.h"

// Samplers of indices.
namespace nd {

/// Classes along the last axis of the logits. The result has `shape` followed by their other axes,
/// or those first with `batch_first`. Without `validate`, NaN and infinite logits are never drawn.
NDArray categorical(const Shape& shape, const NDArray& logits, DType dtype, bool batch_first,
                    bool validate, RandomStream& stream);

/// The int32 numbers below `size` in a random order.
NDArray random_order(int64_t size, RandomStream& stream);

/// int32 numbers below `size`, with the probabilities `p` unless that is null.
NDArray choose_indices(const Shape& shape, int64_t size, bool replace, const NDArray& p,
                       RandomStream& stream);

}  // namespace nd
