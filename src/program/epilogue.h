#pragma once

#include <cmath>

#include "array/ndarray.h"
#include "kernels/linalg/layer.h"

namespace nd {

/// What a product's kernel does to each sum before storing it: see kernels::TileEpilogue.
class Epilogue {
 public:
  enum Row : uint8_t { kBias, kCentring, kScale, kShift, kRows };

  /// It changes nothing.
  Epilogue(DType dtype, int64_t channels);

  /// The values are one for each channel, along their last axis, or one for all.
  void set_row(Row row, const NDArray& values, bool negates = false);
  /// With `drops_negative_zero`, a result of -0 becomes 0, as in a maximum with 0.
  void set_bounds(double low, double high, bool drops_negative_zero);

  template <class T>
  kernels::TileEpilogue<T> finish() const {
    return {rows_.data<T>(), has_only_bias_ ? 0 : stride(), static_cast<T>(low_),
            static_cast<T>(high_)};
  }

 private:
  size_t stride() const { return channels_ + kernels::TileEpilogue<float>::kPadding; }
  NDArray row(Row index) const;

  size_t channels_;
  NDArray rows_;
  bool has_only_bias_ = true;
  double low_ = -INFINITY;
  double high_ = INFINITY;
};

}  // namespace nd
