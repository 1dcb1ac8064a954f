#pragma once

#include "kernels/elementwise/loops.h"

// Loops that write bool.
namespace nd::kernels {

extern const Loops kEqual, kNotEqual, kLess, kLessEqual;

/// Floats only.
extern const Loops kIsNaN, kIsInfinite, kIsFinite, kSignbit;

/// Of an int64 and a uint64, which no dtype holds both of: the sign of their difference, as int32.
void mixed_sign_order(const void* const* inputs, void* output, size_t count);

}  // namespace nd::kernels
