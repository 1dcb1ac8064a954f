#pragma once

#include <vector>

#include "array/ndarray.h"

namespace nd::metrics {

/// The points of a ROC curve, from the highest threshold down. Equal scores make one point, so the
/// order of the examples does not matter.
struct RocCurve {
  /// Two arrays of one shape. `actual` is 1 for each positive example, and otherwise 0.
  RocCurve(const NDArray& scores, const NDArray& actual);

  /// NaN unless there are both positive and negative examples.
  double area() const;

  /// How many examples score at least each threshold. The first point counts none.
  std::vector<double> false_positives{0};
  std::vector<double> true_positives{0};
  std::vector<double> thresholds;
};

}  // namespace nd::metrics
