#pragma once

#include "kernels/elementwise/loops.h"

// Integer arithmetic that wraps, and notes when it did. There is a loop for every integer dtype.
namespace nd::kernels {

extern const Loops kCheckedAdd;
extern const Loops kCheckedSubtract;
extern const Loops kCheckedMultiply;

/// Whether one of these loops has wrapped, on any thread, since the last call.
bool take_overflow();

}  // namespace nd::kernels
