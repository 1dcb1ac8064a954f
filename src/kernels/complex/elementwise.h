#pragma once

#include "kernels/elementwise/loops.h"

namespace nd::kernels {

/// The loop that does for complex numbers what those do for reals, or null. If complex64 has none
/// of its own, the dtype becomes complex128.
Loop complex_loop(const Loops& real_loops, DType& dtype);

/// By the complex dtype. The first takes real and imaginary parts.
extern const Loops kJoinParts;
extern const Loops kConjugate;

/// kWhere for elements of 16 bytes.
void choose_complex128(const void* const* inputs, void* output, size_t count);

}  // namespace nd::kernels
