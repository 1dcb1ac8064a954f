#pragma once

#include "kernels/elementwise/loops.h"

namespace nd::kernels {

/// Below minus this, every smooth gate is 0 even in float64, and above it 1.
inline constexpr double kGateSaturation = 1e4;

/// The tanh form of GELU is x sigmoid(kGeluLinear x + kGeluCubic x³).
inline constexpr double kGeluLinear = 1.5957691216057308;  // sqrt(8 / π)
inline constexpr double kGeluCubic = kGeluLinear * 0.044715;

extern const Loops kRelu, kSilu, kGelu, kApproximateGelu;

/// (x, gelu(x)): their quotient, the normal distribution function, at a fraction of erfc's cost.
extern const Loops kGateOfGelu;

/// (x, gate): 0 where the gate is 0 or less, and x elsewhere.
extern const Loops kPassWherePositive;

/// (x, keep, factor): 0 where `keep` is 0, and x × factor elsewhere.
extern const Loops kKeepScaled;

/// (x, scale, offset), with two roundings.
extern const Loops kScaleAndOffset;

/// (logits, targets).
extern const Loops kSigmoidCrossEntropy;

}  // namespace nd::kernels
