#pragma once

#include "array/ndarray.h"

namespace nd {

/// The axes of one operand that run together with the other's, and those that are summed with them.
struct PairedAxes {
  Dims batch;
  Dims summed;

  /// The others, in order.
  Dims free(size_t ndim) const;
};

/// Sums products through matmul. The axes are normalised and their sizes agree. The result has the
/// batch axes, then a's free ones, then b's.
NDArray contract(const NDArray& a, const PairedAxes& a_axes, const NDArray& b,
                 const PairedAxes& b_axes);

/// The dot products along the last axes, whose sizes agree. The others broadcast.
NDArray dot_last_axes(const NDArray& a, const NDArray& b);

}  // namespace nd
