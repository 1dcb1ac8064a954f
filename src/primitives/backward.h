#pragma once

#include "array/tape.h"

namespace nd {

/// The gradients of sum(output × seed) for values that the tape watched, each in its value's shape
/// and dtype, and zeros where the output does not depend on it. The tape stops recording.
Arrays backward(Tape& tape, const NDArray& output, const NDArray& seed, ArraySpan targets);

/// The same, with null in place of those zeros.
Arrays reached_gradients(Tape& tape, const NDArray& output, const NDArray& seed, ArraySpan targets);

}  // namespace nd
