// The ops that find, tell apart or count values.
#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"
#include "ops/checks.h"
#include "ops/registry/call.h"
#include "ops/tensorflow/families.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/elementwise/logic.h"
#include "primitives/elementwise/rounding.h"
#include "primitives/elementwise/selection.h"
#include "primitives/index/gather.h"
#include "primitives/index/sequence.h"
#include "primitives/reduce/reduce.h"
#include "primitives/shape/join.h"
#include "primitives/shape/views.h"
#include "primitives/sort/sort.h"

namespace nd::tensorflow {
namespace {

NDArray where_true(const NDArray& x) { return astype(call("argwhere", {x}), DType::kInt64); }

/// A value for each row of a matrix, which is equal where the rows are. Each round numbers the
/// distinct elements, and then joins the numbers of the left and right halves in pairs.
NDArray row_keys(NDArray rows) {
  if (rows.dim(1) == 0) return filled({rows.dim(0)}, 0.0, DType::kInt32);
  while (rows.dim(1) > 1) {
    const NDArray numbers = astype(call_many("unique_inverse", {rows})[1], DType::kInt64);
    const int64_t half = (rows.dim(1) + 1) / 2;
    rows = narrow(numbers, 1, 0, half) * static_cast<double>(rows.size()) +
           narrow(numbers, 1, rows.dim(1) - half, half);
  }
  return ravel(rows);
}

/// In the order in which they first occur.
Arrays unique_with_counts(const NDArray& x, const std::optional<Dims>& axes, DType dtype) {
  const bool has_axis = axes && !axes->empty();
  if (!has_axis) require_rank_of("x", x, 1);
  if (has_axis && axes->size() > 1) fail(ErrorCode::kArgument, "expected one axis, got ", *axes);
  const int64_t axis = has_axis ? (*axes)[0] : 0;
  const NDArray slices = move_axis(x, axis, 0);
  const NDArray keys =
      inferring()
          ? NDArray::without_data(DType::kInt32, {slices.dim(0)})
          : row_keys(reshape(slices, {slices.dim(0), element_count(slices.shape().from(1))}));
  enum : uint8_t { kFirsts = 1, kInverse, kCounts };
  const Arrays sorted = call_many("unique_all", {keys});
  const NDArray order = argsort(sorted[kFirsts], 0);
  return {take(x, take(sorted[kFirsts], order, 0), axis),
          astype(take(argsort(order, 0), sorted[kInverse], 0), dtype),
          astype(take(sorted[kCounts], order, 0), dtype)};
}

Arrays unique(const NDArray& x, const std::optional<Dims>& axes, DType dtype) {
  const Arrays results = unique_with_counts(x, axes, dtype);
  return {results[0], results[1]};
}

Arrays list_diff(const NDArray& x, const NDArray& y, DType dtype) {
  require_rank_of("x", x, 1);
  require_rank_of("y", y, 1);
  const NDArray sorted = sort(y, 0);
  const NDArray is_absent = equal(search_sorted(sorted, x, false), search_sorted(sorted, x, true));
  const NDArray kept = nonzero_positions(logical_or(is_absent, isnan(x)));
  return {gather(x, {kept, 0, 1}), astype(kept, dtype)};
}

NDArray search_rows(const NDArray& sorted, const NDArray& values, DType dtype, bool after_ties) {
  require_rank_of("sorted_inputs", sorted, 2);
  require_shape_of("values", values, {sorted.dim(0), kUnknown});
  if (inferring() || values.size() == 0) return filled(values.shape(), 0.0, dtype);
  Arrays rows = unstack(values, 0);
  const Arrays tables = unstack(sorted, 0);
  for (size_t i = 0; i < rows.size(); ++i) rows[i] = search_sorted(tables[i], rows[i], after_ties);
  return astype(stack(rows, 0), dtype);
}

/// Counts along the last axis of a vector or matrix. Values from `size` on fall in a spare bin.
NDArray count_rows(const NDArray& x, int64_t size, const NDArray& weights, bool is_binary) {
  if (x.ndim() > 2) fail(ErrorCode::kShape, "expected a vector or matrix, got ", x.shape());
  require_count("size", size);
  as_indices_below(INT64_MAX, x, "the values");
  const Shape batch = x.shape().first(x.ndim() == 2);
  if (inferring()) return NDArray::without_data(weights.dtype(), batch + Shape{size});
  const bool is_weighted = weights.size() > 0 && !is_binary;
  if (is_weighted) require_shape_of("weights", weights, x.shape());
  const Shape shape = batch + Shape{add_sizes(size, 1)};
  const NDArray zeros = broadcast_to(scalar(0, weights.dtype()), shape);
  const NDArray bins = minimum(astype(x, DType::kInt64), integer_number(size));
  const NDArray counts = scatter(zeros, select_tuples(shape, expand_dims(bins, {-1}), batch.size()),
                                 is_weighted ? weights : scalar(1, weights.dtype()),
                                 is_binary ? Combine::kUpdate : Combine::kAdd);
  return narrow(counts, batch.size(), 0, size);
}

NDArray bincount(const NDArray& x, int64_t size, const NDArray& weights) {
  return count_rows(ravel(x), size, ravel(weights), false);
}

NDArray histogram(const NDArray& x, const NDArray& range, int64_t count, DType dtype) {
  require_shape_of("value_range", range, {2});
  if (inferring()) return filled({count}, 0.0, dtype);
  const std::vector<double> ends = to_doubles(range);
  if (count < 1 || !(ends[0] < ends[1])) {
    fail(ErrorCode::kArgument, "expected 1 or more bins over a rising range, got ", count, " from ",
         ends[0], " to ", ends[1]);
  }
  if (to_doubles(any(isnan(x)))[0] != 0) fail(ErrorCode::kArgument, "cannot count NaN in a bin");
  const auto bins = static_cast<double>(count);
  const NDArray steps = (astype(x, DType::kFloat64) - ends[0]) / (ends[1] / bins - ends[0] / bins);
  return bincount(astype(clip(steps, number(0), number(bins - 1)), DType::kInt32), count,
                  NDArray::empty(dtype, {0}));
}

NDArray invert_permutation(const NDArray& x) {
  require_rank_of("x", x, 1);
  if (inferring()) return identity(x);
  as_indices_below(x.size(), x, "a permutation's elements");
  const NDArray inverse =
      scatter(filled(x.shape(), -1.0, x.dtype()), select_slices(x.shape(), x, 0),
              iota(x.size(), x.dtype()), Combine::kUpdate);
  if (to_doubles(any(less(inverse, number(0))))[0] == 0) return inverse;
  fail(ErrorCode::kArgument, "expected a permutation, but an element is repeated");
}

NDArray infer_unravel_index(const NDArray& indices, const Shape& shape) {
  return NDArray::without_data(indices.dtype(), Shape{std::ssize(shape)} + indices.shape());
}

NDArray unravel_index(const NDArray& indices, const Shape& shape) {
  for (int64_t size : shape) require_count("dims", size);
  as_indices_below(element_count(shape), indices, "indices");
  const Shape column = Shape{std::ssize(shape)} + Shape::filled(indices.ndim(), 1);
  const NDArray steps =
      floor_divide(indices, reshape(int64_vector(contiguous_strides(shape)), column));
  return astype(remainder(steps, reshape(int64_vector(shape), column)), indices.dtype());
}

constexpr Op kOps[] = {
    {"tf.Where(input: array) -> index: int64", "", bind<where_true>, kAnySizes, "argwhere"},
    {"tf.Unique(x: array, axis: ints?, *, out_idx: dtype = int32) -> y: x, idx: out_idx", "",
     bind<unique>, kAnySizes},
    {"tf.UniqueWithCounts(x: array, axis: ints?, *, out_idx: dtype = int32) -> y: x, "
     "idx: out_idx, count: out_idx",
     "", bind<unique_with_counts>, kAnySizes},
    {"tf.ListDiff(x: array, y: array, *, out_idx: dtype = int32) -> out: x, idx: out_idx", "",
     bind<list_diff>, kAnySizes},
    {"tf.LowerBound(sorted_inputs: array, values: array, *, out_type: dtype = int32, "
     "after_ties: bool = false) -> output: out_type",
     "", bind<search_rows>, kAnySizes, "searchsorted"},
    {"tf.Bincount(arr: array, size: size, weights: array) -> bins: weights", "", bind<bincount>,
     kAnySizes, "bincount"},
    {"tf.DenseBincount(input: array, size: size, weights: array, *, binary_output: bool = false) "
     "-> output: weights",
     "", bind<count_rows>, kAnySizes},
    {"tf.HistogramFixedWidth(values: array, value_range: array, nbins: size, *, "
     "dtype: dtype = int32) -> out: dtype",
     "", bind<histogram>, kAnySizes},
    {"tf.InvertPermutation(x: array) -> y: x", "", bind<invert_permutation>, kAnySizes},
    {"tf.UnravelIndex(indices: array, dims: shape) -> output: indices", "",
     bind_with_infer<unravel_index, infer_unravel_index>, kAnySizes},
};

}  // namespace

std::span<const Op> search_ops() { return kOps; }

}  // namespace nd::tensorflow
