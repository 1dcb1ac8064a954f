#pragma once

#include "array/ndarray.h"

// Linear quantisation: x ≈ (level − zero point) × scale. A zero point may be null.
namespace nd {

/// Which elements share a scale and a zero point: all if there is one value; otherwise each slice
/// across the axis, or if `block` is not 0, each block of that many along it.
struct Granularity {
  /// Scales or zero points, or null, checked and made ready to broadcast against x.
  NDArray align(const char* role, const NDArray& values, const NDArray& x) const;

  int64_t axis;
  int64_t block = 0;
};

/// Floats rounded to even, moved by the zero point, and saturated to 8 or 16 bits.
NDArray to_levels(const NDArray& x, const NDArray& zero, DType dtype);

/// Divides in the `working` dtype.
NDArray quantize(const NDArray& x, const NDArray& scale, const NDArray& zero,
                 const Granularity& granularity, DType working, DType dtype);

/// Subtracts in the `working` dtype.
NDArray dequantize(const NDArray& levels, const NDArray& scale, const NDArray& zero,
                   const Granularity& granularity, DType working, DType dtype);

}  // namespace nd
