#include "ops/metrics/roc.h"

#include <cmath>

#include "array/elements.h"
#include "primitives/index/gather.h"
#include "primitives/shape/views.h"
#include "primitives/sort/sort.h"

namespace nd::metrics {

RocCurve::RocCurve(const NDArray& scores, const NDArray& actual) : thresholds{INFINITY} {
  const NDArray order = argsort(ravel(scores), 0, {.descending = true});
  const std::vector<double> sorted = to_doubles(take(ravel(scores), order, 0));
  const std::vector<double> positive = to_doubles(take(ravel(actual), order, 0));
  double found = 0;
  for (size_t i = 0; i < sorted.size(); ++i) {
    found += positive[i];
    if (i + 1 < sorted.size() && sorted[i + 1] == sorted[i]) continue;
    false_positives.push_back(static_cast<double>(i + 1) - found);
    true_positives.push_back(found);
    thresholds.push_back(sorted[i]);
  }
}

double RocCurve::area() const {
  // Whole numbers, so that the sum is exact.
  double doubled = 0;
  for (size_t i = 1; i < thresholds.size(); ++i) {
    doubled +=
        (false_positives[i] - false_positives[i - 1]) * (true_positives[i] + true_positives[i - 1]);
  }
  return doubled / (2 * false_positives.back() * true_positives.back());
}

}  // namespace nd::metrics
