#pragma once

#include "array/ndarray.h"

// How the layers and losses check and convert their arguments.
namespace nd {

/// The float dtype of a layer's result, and the one that it computes in: integers give float64, and
/// the 16-bit floats compute in float32 and are rounded once.
class Precision {
 public:
  /// Null arrays are passed over.
  explicit Precision(ArraySpan operands);

  DType working() const { return widen_half(result_); }
  /// Null stays null.
  NDArray widen(const NDArray& x) const;
  NDArray finish(const NDArray& y) const;

 private:
  DType result_;
};

/// A null array passes these checks.
void require_shape_of(const char* role, const NDArray& x, const Shape& shape);
void require_broadcast_of(const char* role, const NDArray& x, const Shape& shape);
/// `layout` names the axes, as in "[in, out]".
void require_axes_of(const char* role, const NDArray& x, size_t ndim, const char* layout);

/// Whether x is known to hold both 0 and 1, and nothing else.
bool is_zeros_and_ones(const NDArray& x);

void require_fraction(const char* role, double value);

/// x as integers, after refusing any that is negative or not below `limit`.
NDArray as_indices_below(int64_t limit, const NDArray& x, const char* role);

}  // namespace nd
