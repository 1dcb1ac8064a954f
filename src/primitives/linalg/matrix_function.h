#pragma once

#include "array/tape.h"
#include "core/function_ref.h"

namespace nd {

/// [..., 1, 1]: the largest magnitude in each matrix, or 1 in place of 0. It has no gradient.
NDArray scale_of_matrices(const NDArray& a);

/// The gradient through a function of matrices with real coefficients, such as the exponential: the
/// top right block of f([[Aᴴ, G], [0, Aᴴ]]). That is linear in G, which is brought to the size
/// `level`, so that its own size does not steer the method.
NDArray matrix_function_gradient(const Backward& b, const NDArray& level,
                                 FunctionRef<NDArray(const NDArray&)> f);

}  // namespace nd
