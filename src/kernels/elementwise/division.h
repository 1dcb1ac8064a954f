#pragma once

#include "kernels/elementwise/loops.h"

// An integer divided by zero gives 0, as does its remainder; the lowest divided by -1 wraps.
namespace nd::kernels {

/// The quotient rounded down, and its remainder, which has the divisor's sign.
extern const Loops kFloorDivide, kRemainder;

/// The quotient rounded towards zero, and its remainder, which has the dividend's sign.
extern const Loops kTruncateDivide, kFmod;

}  // namespace nd::kernels
