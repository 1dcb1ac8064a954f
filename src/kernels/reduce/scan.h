#pragma once

#include "core/dtype.h"
#include "kernels/reduce/axis_layout.h"

namespace nd::kernels {

enum class Scan : uint8_t { kSum, kProduct };

struct ScanOptions {
  bool exclusive = false;  // each total leaves out the element at its own place
  bool reverse = false;    // from the end of the axis
};

/// Running totals, strictly in order, of contiguous float32, float64 or 64-bit integers.
void scan_axis(Scan scan, DType dtype, const void* values, AxisLayout layout, ScanOptions options,
               void* out);

/// The state before each step of s ← factor × s + term, which starts from 0.
void linear_recurrence(const double* factors, const double* terms, AxisLayout layout, bool reverse,
                       double* out);

}  // namespace nd::kernels
