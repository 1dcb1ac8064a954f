#pragma once

#include "kernels/strided.h"

namespace nd::kernels {

/// Sums each run of `run` elements of a non-empty view, in C order, into one element of `out`.
void sum_runs(const StridedView& view, size_t run, const StridedView& out);

}  // namespace nd::kernels
