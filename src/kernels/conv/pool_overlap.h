#pragma once

#include "kernels/conv/window_runs.h"

namespace nd::kernels {

/// The maxima of 3×3 windows at a stride of 2, each of which shares a column with the next. False
/// for any other run, and for one that may hold NaN: its results are then still to be written.
bool pool_overlapping_maxima(const WindowRun& run, const float* x, float* y);

}  // namespace nd::kernels
