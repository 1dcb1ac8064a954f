#pragma once

#include "array/tape.h"

namespace nd {

enum class BackwardMode : uint8_t {
  kGradient,
  /// Only its dependence on the seeds matters, for a second pass to transpose into a tangent.
  kLinear,
  /// The side pass behind BackwardPass::unreached(). Its cotangents are 0 or NaN.
  kProbe,
};

/// The gradients of the sum of each output × its seed, which may be null, for values that the tape
/// watched. Each is in its value's shape and dtype, and zeros where no output depends on it. The
/// tape stops recording.
Arrays backward(Tape& tape, ArraySpan outputs, ArraySpan seeds, ArraySpan targets,
                BackwardMode mode = BackwardMode::kGradient);

/// The same, with null in place of those zeros.
Arrays reached_gradients(Tape& tape, ArraySpan outputs, ArraySpan seeds, ArraySpan targets,
                         BackwardMode mode = BackwardMode::kGradient);

}  // namespace nd
