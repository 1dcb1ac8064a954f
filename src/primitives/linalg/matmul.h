#pragma once

#include "array/ndarray.h"

namespace nd {

/// Refuses shapes whose summed axes differ, or are missing.
void require_product_shapes(const NDArray& a, const NDArray& b);

/// NumPy's matmul: leading axes broadcast, and a vector is a row on the left, a column on the
/// right. Integers wrap, and bool gives whether any pair is true.
NDArray matmul(const NDArray& a, const NDArray& b);

/// x·yᵀ, as the gradient for `input`. If that is one matrix, which the batch of x and y shared, the
/// sum over the batch is part of the product, and needs no matrix for each.
NDArray summed_outer(const NDArray& x, const NDArray& y, const NDArray& input);

}  // namespace nd
