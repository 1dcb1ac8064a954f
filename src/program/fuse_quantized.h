#pragma once

#include "program/dataflow.h"

namespace nd {

/// Has products, convolutions, sums and maxima of dequantised values work on their 8-bit levels,
/// and take in the bias, clip and quantiser that follow. Scales and zero points must be constants,
/// as captures are too in a program that runs once.
void fuse_quantized(Dataflow& flow, bool runs_once);

}  // namespace nd
