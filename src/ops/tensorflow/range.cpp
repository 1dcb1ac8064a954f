// Evenly spaced values. Floats compute in their own dtype, which decides how many there are.
#include <cmath>

#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"
#include "ops/checks.h"
#include "ops/registry/call.h"
#include "ops/sizes.h"
#include "ops/tensorflow/families.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/index/gather.h"
#include "primitives/index/sequence.h"
#include "primitives/shape/join.h"
#include "primitives/shape/views.h"

namespace nd::tensorflow {
namespace {

/// The steps from start to limit, rounded up; negative if delta leads away from the limit.
double real_steps(double start, double limit, double delta, DType dtype) {
  const auto rounded = [dtype](double x) { return to_doubles(scalar(x, dtype))[0]; };
  const double steps = rounded(rounded(limit - start) / delta);
  return steps < 0 ? -1 : std::ceil(steps);
}

double integer_steps(int64_t start, int64_t limit, int64_t delta) {
  if (start == limit) return 0;
  if ((limit > start) != (delta > 0)) return -1;
  const uint64_t span = static_cast<uint64_t>(std::max(start, limit)) - std::min(start, limit);
  const uint64_t steps = (span - 1) / std::abs(delta) + 1;
  return static_cast<double>(steps);
}

/// The length of each range, from arrays of one size.
Dims lengths_of(const NDArray& starts, const NDArray& limits, const NDArray& deltas) {
  const bool is_real = is_float(starts.dtype());
  const std::vector<double> reals[] = {to_doubles(starts), to_doubles(limits), to_doubles(deltas)};
  const auto exactly = [&](const NDArray& x) { return is_real ? Dims() : known_integers(x); };
  const Dims integers[] = {exactly(starts), exactly(limits), exactly(deltas)};
  Dims lengths;
  for (size_t i = 0; i < reals[0].size(); ++i) {
    if (reals[2][i] == 0) fail(ErrorCode::kArgument, "delta cannot be 0");
    const double steps = is_real ? real_steps(reals[0][i], reals[1][i], reals[2][i], starts.dtype())
                                 : integer_steps(integers[0][i], integers[1][i], integers[2][i]);
    if (std::isnan(steps) || steps > kMaxElements) {
      fail(ErrorCode::kLimit, "the range from ", reals[0][i], " to ", reals[1][i], " by ",
           reals[2][i], " is too long: an array has at most ", kMaxElements, " elements");
    }
    lengths.push_back(static_cast<int64_t>(steps));
  }
  return lengths;
}

NDArray range(const NDArray& start, const NDArray& limit, const NDArray& delta) {
  const DType dtype = start.dtype();
  bool known = true;
  for (const NDArray& x : {start, limit, delta}) {
    if (x.has_rank() && !sizes_agree(x.size(), 1)) require_rank_of("start, limit and delta", x, 0);
    known = known && x.has_data();
  }
  if (!known) return NDArray::without_data(dtype, {kUnknown});
  const int64_t count = lengths_of(start, limit, delta)[0];
  if (count < 0) {
    fail(ErrorCode::kArgument, "steps of ", to_doubles(delta)[0], " do not lead from ",
         to_doubles(start)[0], " to ", to_doubles(limit)[0]);
  }
  if (!is_float(dtype)) return sequence(start, delta, count, dtype);
  return iota(count, dtype) * ravel(delta) + ravel(start);
}

NDArray linspace(const NDArray& start, const NDArray& stop, int64_t count) {
  require_rank_of("start", start, 0);
  require_rank_of("stop", stop, 0);
  if (count == kUnknown) return NDArray::without_data(start.dtype(), {count});
  if (count < 1) fail(ErrorCode::kArgument, "expected 1 or more for num, got ", count);
  if (count == 1) return ravel(start);
  const NDArray step = (stop - start) / static_cast<double>(count - 1);
  return concat({iota(count - 1, start.dtype()) * step + start, ravel(stop)}, 0);
}

Arrays ragged_range(const NDArray& given_starts, const NDArray& limits, const NDArray& given_deltas,
                    DType splits_dtype) {
  Shape rows{1};
  for (const NDArray& x : {given_starts, limits, given_deltas}) {
    if (x.ndim() > 0) rows = {x.size()};
  }
  const auto each_row = [&](const NDArray& x) {
    if (x.ndim() > 0) require_shape_of("starts, limits and deltas", x, rows);
    return broadcast_to(x, rows);
  };
  const NDArray starts = each_row(given_starts);
  const NDArray deltas = each_row(given_deltas);
  if (inferring()) {
    return {NDArray::without_data(splits_dtype, {rows[0] + 1}),
            NDArray::without_data(starts.dtype(), {kUnknown})};
  }
  Dims lengths = lengths_of(starts, each_row(limits), deltas);
  Dims splits{0};
  for (int64_t& length : lengths) {
    length = std::max<int64_t>(length, 0);
    splits.push_back(splits.back() + length);
  }
  const Selection row{repeated_positions(int64_vector(lengths)), 0, 1};
  const NDArray place = iota(splits.back(), DType::kInt64) - gather(int64_vector(splits), row);
  return {size_vector(splits, splits_dtype),
          astype(place, starts.dtype()) * gather(deltas, row) + gather(starts, row)};
}

constexpr Op kOps[] = {
    {"tf.Range(fixed start: array, fixed limit: array, fixed delta: array) -> output: start", "",
     bind<range>, kAnyRank, "arange"},
    {"tf.LinSpace(fixed start: array, stop: array, num: size) -> output: start", "", bind<linspace>,
     0, "linspace"},
    {"tf.RaggedRange(starts: array, limits: array, deltas: array, *, Tsplits: dtype = int64) "
     "-> rt_nested_splits: Tsplits, rt_dense_values: starts",
     "", bind<ragged_range>},
};

}  // namespace

std::span<const Op> range_ops() { return kOps; }

}  // namespace nd::tensorflow
