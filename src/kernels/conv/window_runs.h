#pragma once

#include "core/function_ref.h"
#include "kernels/conv/pool.h"

namespace nd::kernels {

/// Successive windows that the input's edges clip alike. Positions and distances count elements.
struct WindowRun {
  size_t input;   // of the first window's first tap
  size_t output;  // of its result
  size_t count;
  size_t step;  // between windows in the input
  size_t channels;
  const uint32_t* taps;  // from the first, in C order
  const uint32_t* taps_end;
  double divisor;
};

/// Covers a non-empty output in order.
void for_each_window_run(const Pooling& pooling, FunctionRef<void(const WindowRun&)> visit);

}  // namespace nd::kernels
