#pragma once

#include <vector>

#include "array/ndarray.h"
#include "core/function_ref.h"

// Linear maps along an axis, given as a table of the inputs and weights of each output.
namespace nd {

/// The table, while its rows are written.
class Taps {
 public:
  explicit Taps(int64_t inputs) : inputs_(inputs) {}

  /// The size of the axis that is read.
  int64_t inputs() const { return inputs_; }
  /// Adds to the current row. An index beyond the axis reads its nearest end, and NaN its start.
  void add(double index, double weight);
  /// Scales the current row to a sum of 1, unless its sum is 0.
  void normalize();
  void end_row();

  /// Applies the table. x is float32 or float64, unless each row is one tap of weight 1.
  NDArray sums(const NDArray& x, size_t axis) const;
  /// The largest weighted input of each row in place of their sum, along axis 0 of a matrix. No row
  /// is empty.
  NDArray maxima(const NDArray& x) const;

 private:
  int64_t inputs_;
  std::vector<uint32_t> starts_{0};
  std::vector<uint32_t> indices_;
  std::vector<double> weights_;
};

/// Writes the row of one output position along an axis.
using TapWriter = FunctionRef<void(size_t axis, double position, Taps& taps)>;

/// x with these sizes along the axes, resampled along one after another.
NDArray resample(const NDArray& x, const Dims& axes, const Dims& sizes, TapWriter write);

}  // namespace nd
