// The reductions and scans that differ from ours for integers, NaN or an empty axis.
#include <cmath>

#include "array/apply.h"
#include "array/elements.h"
#include "ops/tensorflow/families.h"
#include "primitives/complex.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/exponential.h"
#include "primitives/elementwise/rounding.h"
#include "primitives/elementwise/selection.h"
#include "primitives/reduce/reduce.h"
#include "primitives/reduce/statistics.h"
#include "primitives/shape/join.h"
#include "primitives/shape/slice.h"
#include "primitives/shape/views.h"

namespace nd::tensorflow {
namespace {

NDArray extreme(const NDArray& x, const Dims& axes, bool keep_dims, bool highest) {
  const Reduction reduction(x.shape(), axes);
  if (reduction.count != 0) return highest ? max(x, axes, keep_dims) : min(x, axes, keep_dims);
  return reduction.finish(filled(reduction.shape, highest ? -INFINITY : INFINITY, x.dtype()),
                          keep_dims);
}

NDArray greatest(const NDArray& x, const Dims& axes, bool keep_dims) {
  return extreme(x, axes, keep_dims, true);
}

NDArray least(const NDArray& x, const Dims& axes, bool keep_dims) {
  return extreme(x, axes, keep_dims, false);
}

NDArray average(const NDArray& x, const Dims& axes, bool keep_dims) {
  if (is_inexact(x.dtype())) return mean(x, axes, keep_dims);
  const int64_t count = std::max<int64_t>(Reduction(x.shape(), axes).count, 1);
  return astype(truncate_divide(sum(x, axes, keep_dims), integer_number(count)), x.dtype());
}

NDArray euclidean_norm(const NDArray& x, const Dims& axes, bool keep_dims) {
  const NDArray wide = astype(x, widen_half(x.dtype()));
  return astype(sqrt(sum(squared_magnitude(wide), axes, keep_dims)), x.dtype());
}

NDArray l2_loss(const NDArray& x) {
  return astype(sum(square(astype(x, widen_half(x.dtype())))) * 0.5, x.dtype());
}

// TensorFlow's search starts from the dtype's last finite value, and passes over NaN.

NDArray index_of_greatest(const NDArray& x, int64_t axis, DType dtype) {
  const NDArray lowest = scalar(-largest_value(x.dtype()), x.dtype());
  return astype(argmax(is_float(x.dtype()) ? fmax(x, lowest) : x, axis), dtype);
}

NDArray index_of_least(const NDArray& x, int64_t axis, DType dtype) {
  const NDArray highest = scalar(largest_value(x.dtype()), x.dtype());
  return astype(argmin(is_float(x.dtype()) ? fmin(x, highest) : x, axis), dtype);
}

/// Each round doubles how far back an element's total reaches.
NDArray cumulative_logsumexp(const NDArray& x, int64_t given_axis, bool exclusive, bool reverse) {
  const size_t axis = normalize_axis(given_axis, x.ndim());
  if (inferring() || x.size() == 0) return x;
  const int64_t length = x.shape()[axis];
  NDArray totals = astype(reverse ? flip(x, {given_axis}) : x, widen_half(x.dtype()));
  if (exclusive) {
    const NDArray nothing = filled(narrow(x, axis, 0, 1).shape(), -INFINITY, totals.dtype());
    totals = concat({nothing, narrow(totals, axis, 0, length - 1)}, given_axis);
  }
  for (int64_t reach = 1; reach < length; reach *= 2) {
    const NDArray later = logaddexp(narrow(totals, axis, 0, length - reach),
                                    narrow(totals, axis, reach, length - reach));
    totals = concat({narrow(totals, axis, 0, reach), later}, given_axis);
  }
  return astype(reverse ? flip(totals, {given_axis}) : totals, x.dtype());
}

constexpr Op kOps[] = {
    {"tf.Max(input: array, reduction_indices: ints, *, keep_dims: bool = false) -> output: input",
     "", bind<greatest>, kAnySizes, "max"},
    {"tf.Min(input: array, reduction_indices: ints, *, keep_dims: bool = false) -> output: input",
     "", bind<least>, kAnySizes, "min"},
    {"tf.Mean(input: array, reduction_indices: ints, *, keep_dims: bool = false) -> output: input",
     "", bind<average>, kAnySizes | kComplex, "mean"},
    {"tf.EuclideanNorm(input: array, reduction_indices: ints, *, keep_dims: bool = false) "
     "-> output: input",
     "", bind<euclidean_norm>, kAnySizes | kComplex},
    {"tf.L2Loss(t: array) -> output: t", "", bind<l2_loss>, kAnySizes},
    {"tf.ArgMax(input: array, dimension: int, *, output_type: dtype = int64) "
     "-> output: output_type",
     "", bind<index_of_greatest>, kAnySizes, "argmax"},
    {"tf.ArgMin(input: array, dimension: int, *, output_type: dtype = int64) "
     "-> output: output_type",
     "", bind<index_of_least>, kAnySizes, "argmin"},
    {"tf.CumulativeLogsumexp(x: array, axis: int, *, exclusive: bool = false, "
     "reverse: bool = false) -> out: x",
     "", bind<cumulative_logsumexp>, kAnySizes},
};

}  // namespace

std::span<const Op> reduction_ops() { return kOps; }

}  // namespace nd::tensorflow
