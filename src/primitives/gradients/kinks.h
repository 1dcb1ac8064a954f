#pragma once

#include "array/tape.h"

// Where an absolute value or a norm is zero, it has no derivative, and its gradient is 0 by
// convention. Differentiating that convention would give |x|² the second derivative 0. These leave
// a gradient's value alone, and make such second derivatives NaN.
namespace nd {

/// For the rule of an elementwise function whose slope is ±1 on both sides of its zeros. It sees
/// to zero cotangents too, so the coupling is kNone.
NDArray across_corners(const Backward& b, const NDArray& gradient);

/// For the rule of a norm, whose curvature is infinite at its zeros. If the output lacks the last
/// axis of the input, it is the norm along that.
NDArray across_cones(const Backward& b, const NDArray& gradient);

/// The same for a norm of x that is made of other ops, and keeps its reduced axes.
NDArray with_cones(const NDArray& norm, const NDArray& x);

}  // namespace nd
