#pragma once

#include "kernels/elementwise/loops.h"

namespace nd::kernels {

/// For bool and the integers.
extern const Loops kAnd, kOr, kXor, kNot;

/// For integers. A negative count, or one beyond the width, shifts every bit out.
extern const Loops kLeftShift, kRightShift;

/// Of (bool condition, a, b), for every dtype of a and b.
extern const Loops kWhere;

}  // namespace nd::kernels
