#pragma once

#include <span>

#include "kernels/elementwise/loops.h"
#include "kernels/strided.h"

namespace nd::kernels {

inline constexpr size_t kMaxLoopInputs = 3;

/// A loop, and the dtypes that it reads and writes.
struct TypedLoop {
  Loop loop;
  DType inputs[kMaxLoopInputs];
  DType output;
};

/// Runs a loop over inputs of any strides and dtypes, broadcast to a contiguous, non-empty output.
/// What does not suit the loop passes through cache-sized chunks.
void map(const TypedLoop& loop, std::span<const StridedView> inputs, const StridedView& output);

}  // namespace nd::kernels
