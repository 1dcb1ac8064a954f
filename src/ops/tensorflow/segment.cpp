// The ops that reduce segments, or read a sparse tensor.
#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"
#include "ops/checks.h"
#include "ops/registry/call.h"
#include "ops/tensorflow/families.h"
#include "ops/tensorflow/indices.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/elementwise/exponential.h"
#include "primitives/elementwise/rounding.h"
#include "primitives/elementwise/selection.h"
#include "primitives/index/gather.h"
#include "primitives/reduce/reduce.h"
#include "primitives/reduce/scan.h"
#include "primitives/shape/views.h"

namespace nd::tensorflow {
namespace {

/// Refuses a vector in which an element exceeds the one before it by less than `step`.
void require_rising(const NDArray& x, int step, const char* role) {
  if (inferring() || x.size() < 2) return;
  if (to_doubles(min(differences(astype(x, DType::kInt64), 0)))[0] >= step) return;
  fail(ErrorCode::kArgument, "expected ", role, " in ascending order",
       step > 0 ? ", without repeats" : "");
}

enum class Reduction : uint8_t { kSum, kProd, kMin, kMax, kMean, kSqrtN };

NDArray reduce_segments(const NDArray& data, const NDArray& ids, std::optional<int64_t> count,
                        Reduction reduction) {
  static constexpr const char* kNames[] = {"segment_sum", "segment_prod", "segment_min",
                                           "segment_max"};
  require_rank_of("segment_ids", ids, 1);
  as_indices_below(count.value_or(INT64_MAX), ids, "segment_ids");
  require_rising(ids, 0, "segment_ids");
  if (reduction < Reduction::kMean) {
    return call(kNames[static_cast<size_t>(reduction)], {data, ids, count});
  }
  const DType dtype = data.dtype();
  const NDArray sums = call("segment_sum", {astype(data, widen_half(dtype)), ids, count});
  const NDArray ones = filled(ids.shape() + Shape::filled(data.ndim() - 1, 1), 1.0, sums.dtype());
  const NDArray sizes = maximum(call("segment_sum", {ones, ids, count}), number(1));
  if (!is_float(dtype)) return truncate_divide(sums, sizes);
  return astype(sums / (reduction == Reduction::kMean ? sizes : sqrt(sizes)), dtype);
}

NDArray reduce_chosen_rows(const NDArray& data, const NDArray& rows, const NDArray& ids,
                           std::optional<int64_t> count, Reduction reduction) {
  require_min_rank_of("data", data, 1);
  require_rank_of("indices", rows, 1);
  as_indices_below(data.dim(0), rows, "indices");
  return reduce_segments(take(data, rows, 0), ids, count, reduction);
}

/// TensorFlow starts from the last finite value, which therefore outdoes an infinity.
NDArray unsorted_extreme(const NDArray& data, const NDArray& ids, int64_t count, bool is_max) {
  NDArray found = call(is_max ? "segment_max" : "segment_min", {data, ids, count});
  if (!is_float(data.dtype())) return found;
  const NDArray limit = scalar(largest_value(data.dtype()), data.dtype());
  return is_max ? clip(found, -limit, {}) : clip(found, {}, limit);
}

/// Where the elements of a sparse tensor stand in a dense one.
Selection elements_of(const Shape& shape, const NDArray& indices, const NDArray& values) {
  require_rank_of("the values", values, 1);
  require_shape_of("the indices", indices, {values.size(), std::ssize(shape)});
  return tuples_in(shape, indices);
}

NDArray sparse_to_dense(const NDArray& given_indices, const Shape& shape, const NDArray& values,
                        const NDArray& fill, bool validates) {
  require_rank_of("default_value", fill, 0);
  const NDArray indices =
      given_indices.ndim() < 2 ? reshape(given_indices, {given_indices.size(), 1}) : given_indices;
  const NDArray each = values.ndim() == 0 ? broadcast_to(values, {indices.dim(0)}) : values;
  const NDArray dense = broadcast_to(fill, shape);
  const Selection places = elements_of(shape, indices, each);
  if (validates) require_rising(places.positions, 1, "sparse_indices");
  return scatter(dense, places, each, Combine::kUpdate);
}

NDArray add_sparse(const NDArray& indices, const NDArray& values, const Shape& shape,
                   const NDArray& dense) {
  require_shape_of("b", dense, shape);
  return scatter(dense, elements_of(dense.shape(), indices, values), values, Combine::kAdd);
}

NDArray multiply_sparse(const NDArray& indices, const NDArray& values, const Shape& shape,
                        const NDArray& dense, bool transposes_sparse, bool transposes_dense) {
  if (shape.size() != 2) fail(ErrorCode::kShape, "expected a sparse matrix, got shape ", shape);
  require_rank_of("a_values", values, 1);
  require_shape_of("a_indices", indices, {values.size(), 2});
  require_rank_of("b", dense, 2);
  const NDArray right = transposes_dense ? swap_axes(dense, 0, 1) : dense;
  require_shape_of("b, after any transposing", right, {shape[!transposes_sparse], kUnknown});
  const auto coordinates = [&](int64_t axis) {
    const NDArray column = ravel(narrow(indices, 1, axis, 1));
    as_indices_below(shape[axis], column, "a_indices");
    return column;
  };
  const NDArray terms = take(right, coordinates(!transposes_sparse), 0) * expand_dims(values, {1});
  const Shape result{shape[transposes_sparse], right.dim(1)};
  checked_element_count(result, inferring());
  return scatter_add(result, select_slices(result, coordinates(transposes_sparse), 0), terms);
}

constexpr Op kOps[] = {
    {"tf._Segment(data: array, segment_ids: array, num_segments: size?, *, "
     "by: 'sum'|'prod'|'min'|'max'|'mean'|'sqrtn') -> output: data",
     "", bind<reduce_segments>, kAnySizes},
    {"tf._SparseSegment(data: array, indices: array, segment_ids: array, num_segments: size?, *, "
     "by: 'sum'|'prod'|'min'|'max'|'mean'|'sqrtn') -> output: data",
     "", bind<reduce_chosen_rows>, kAnySizes},
    {"tf._UnsortedExtreme(data: array, segment_ids: array, num_segments: size, *, is_max: bool) "
     "-> output: data",
     "", bind<unsorted_extreme>, kAnySizes},
    {"tf.SparseToDense(sparse_indices: array, output_shape: shape, sparse_values: array, "
     "default_value: array, *, validate_indices: bool = true) -> dense: sparse_values",
     "", bind<sparse_to_dense>, kAnySizes},
    {"tf.SparseTensorDenseAdd(a_indices: array, a_values: array, a_shape: shape, b: array) "
     "-> output: b",
     "", bind<add_sparse>, kAnySizes},
    {"tf.SparseTensorDenseMatMul(a_indices: array, a_values: array, a_shape: shape, b: array, *, "
     "adjoint_a: bool = false, adjoint_b: bool = false) -> product: b",
     "", bind<multiply_sparse>, kAnySizes},
};

}  // namespace

std::span<const Op> segment_ops() { return kOps; }

}  // namespace nd::tensorflow
