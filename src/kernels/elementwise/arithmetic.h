#pragma once

#include "kernels/elementwise/loops.h"

// Integers wrap.
namespace nd::kernels {

extern const Loops kAdd, kSubtract, kMultiply, kNegative, kSquare, kAbs, kSign;

/// Floats only.
extern const Loops kDivide, kCopysign, kUnchanged, kCube, kReciprocal;

/// Integers only; a negative exponent is the caller's to refuse.
extern const Loops kIntegerPower;

/// NaN wins, except in kFmax and kFmin. kClip takes (x, lowest, highest).
extern const Loops kMaximum, kMinimum, kFmax, kFmin, kClip;

}  // namespace nd::kernels
