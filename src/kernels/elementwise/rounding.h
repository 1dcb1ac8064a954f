#pragma once

#include "kernels/elementwise/loops.h"

namespace nd::kernels {

/// Floats only. Halves round to even.
extern const Loops kFloor, kCeil, kTrunc, kRint;

/// Of floats (x, n): the nearest multiple of 1/n, or x if x·n overflows.
extern const Loops kRoundToFraction;

/// Of (x, n): the nearest multiple of n, for floats and the 64-bit integers, whose n is unsigned.
extern const Loops kRoundToMultiple;

}  // namespace nd::kernels
