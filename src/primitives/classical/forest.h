#pragma once

#include "array/ndarray.h"
#include "kernels/classical/forest.h"

namespace nd {

using kernels::Aggregate;

/// The tables of a kernels::Forest. All hold int32 but the weights, which are float64.
struct ForestTables {
  /// The leaves, then the tests: four integers each.
  NDArray nodes;
  NDArray roots;
  NDArray columns;
  NDArray targets;
  NDArray weights;
  int64_t leaf_count;
  int64_t target_count;
};

/// kernels::score_forest() of a float32 matrix, as float64. It checks the tables first, which a
/// compiled run does only when it is traced.
NDArray score_forest(const NDArray& x, const ForestTables& tables, Aggregate aggregate);

/// float32 numbers that compare with those of the sorted values just as x's elements compare with
/// the values themselves, so that float64 trees need no kernel of their own. NaN stays NaN.
NDArray ranks_among(const NDArray& sorted, const NDArray& x);

}  // namespace nd
