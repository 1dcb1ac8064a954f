#pragma once

#include "kernels/elementwise/loops.h"

// The elementary functions of floats, with C99's special values. See docs/accuracy.md.
namespace nd::kernels {

extern const Loops kExp, kExp2, kExpm1, kLog, kLog1p, kLog2, kLog10;
extern const Loops kSqrt, kRsqrt, kCbrt, kHalfPower, kThreeHalvesPower, kInverseThreeHalvesPower;
extern const Loops kSin, kCos, kTan, kAsin, kAcos, kAtan;
extern const Loops kSinh, kCosh, kTanh, kTanhSlope, kAsinh, kAcosh, kAtanh;
extern const Loops kSigmoid, kSoftplus, kErf, kErfc;

/// Of two inputs: pow(base, exponent), atan2(y, x).
extern const Loops kPow, kAtan2, kHypot, kLogaddexp;

}  // namespace nd::kernels
