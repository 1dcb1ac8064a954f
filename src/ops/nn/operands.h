#pragma once

#include "array/ndarray.h"

// How the layers and losses convert their arguments.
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

/// Whether x is known to hold both 0 and 1, and nothing else.
bool is_zeros_and_ones(const NDArray& x);

}  // namespace nd
