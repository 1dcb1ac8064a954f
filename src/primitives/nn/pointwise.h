#pragma once

#include "array/ndarray.h"

namespace nd {

/// Of any dtype. The gradient at 0 is 0.
NDArray relu(const NDArray& x);

/// clip(), but with a gradient of 0 on the bounds.
NDArray saturate(const NDArray& x, double low, double high);

/// Integers give float64.
NDArray silu(const NDArray& x);
NDArray gelu(const NDArray& x, bool approximate);

/// x × factor where `keep` holds, and 0 elsewhere, even if x is NaN there. x holds floats.
NDArray keep_scaled(const NDArray& x, const NDArray& keep, double factor);

/// x × scale + offset, for floats. Either may be null.
NDArray scale_and_offset(const NDArray& x, const NDArray& scale, const NDArray& offset);

/// A loss for each element.
NDArray sigmoid_cross_entropy(const NDArray& logits, const NDArray& targets);

}  // namespace nd
