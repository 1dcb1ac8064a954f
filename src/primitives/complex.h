#pragma once

#include "array/tape.h"
#include "core/function_ref.h"

// The gradient for a complex value is ∂/∂re + i ∂/∂im, as in PyTorch. So whatever is written over
// view_as_real() has the right gradient without a rule of its own.
namespace nd {

/// A view of complex numbers as real and imaginary pairs [..., 2].
NDArray view_as_real(const NDArray& z);
/// Its inverse, for float32 or float64: a view where the strides allow one, otherwise a copy.
NDArray view_as_complex(const NDArray& pairs);

/// re + i·im, broadcast together.
NDArray make_complex(const NDArray& re, const NDArray& im);
/// x, converted to complex_for() its dtype.
NDArray as_complex(const NDArray& x);

/// These take real arrays too. The parts of a complex one are views.
NDArray real(const NDArray& z);
NDArray imag(const NDArray& z);
NDArray conj(const NDArray& z);
NDArray squared_magnitude(const NDArray& z);

/// i·z, without the NaN that a product would make of an infinite part.
NDArray times_i(const NDArray& z);

/// Matrices [..., m, n] as real ones [..., 2m, 2n], with [[x, y], [-y, x]] for each x + iy. That
/// keeps sums, products and inverses, and turns the conjugate transpose into the transpose.
NDArray to_real_blocks(const NDArray& a);
NDArray from_real_blocks(const NDArray& blocks);

/// The gradient of a complex differentiable function, from the rule that serves for reals.
/// For a step with a real result, it is that rule.
NDArray holomorphic_gradient(const Backward& b, FunctionRef<NDArray(const Backward&)> rule);

}  // namespace nd
