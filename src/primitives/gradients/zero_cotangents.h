#pragma once

#include "array/tape.h"

// A zero cotangent gives zero, even where the local derivative is infinite or NaN.
namespace nd {

/// Runs the step's rule. If the gradient is not finite, the primitive's coupling tells which parts
/// of it came from unused elements, and those become zero.
NDArray apply_rule(const Backward& b);

/// A mask of the elements of an output whose cotangent is zero.
NDArray zero_cotangents(const Backward& b, size_t output);

/// Those among them that must give zero. That is all, unless an outer tape follows the cotangent.
/// A zero that varies then keeps its NaN, since the second derivative would be silently wrong.
NDArray unused(const Backward& b, size_t output = 0);

/// A gradient in the shape of the output, with zero for unused elements.
NDArray without_unused(const Backward& b, const NDArray& gradient);

/// These two answer as safely as they can if the elements are not known.
bool is_known_finite(const NDArray& x);
bool may_have_any(const NDArray& mask);

}  // namespace nd
