#pragma once

#include "kernels/strided.h"

namespace nd::kernels {

/// What a check of a parameter array needs to know. An empty array has lowest above highest.
struct ValueRange {
  double lowest;
  double highest;
  double highest_finite;
  bool has_nan;
};

ValueRange value_range(const StridedView& view);

/// Whether a view of floats holds neither NaN nor an infinity.
bool all_finite(const StridedView& view);

}  // namespace nd::kernels
