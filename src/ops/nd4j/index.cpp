#include "array/apply.h"
#include "array/elements.h"
#include "ops/checks.h"
#include "ops/nd4j/operands.h"
#include "ops/nd4j/row.h"
#include "ops/registry/call.h"
#include "ops/sizes.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/elementwise/exponential.h"
#include "primitives/elementwise/selection.h"
#include "primitives/index/gather.h"
#include "primitives/index/sequence.h"
#include "primitives/reduce/scan.h"
#include "primitives/shape/join.h"
#include "primitives/shape/views.h"

// A bArg that asks ND4J to lock, or to check indices, changes nothing here: they are always
// checked.
namespace nd::nd4j {
namespace {

/// The iArgs are the axis, and then the indices if no input has them. One alone is a scalar.
NDArray gather_slices(OpCall& c) {
  c.b(0);
  const int64_t listed_axis = c.i(0, 0);
  const Dims listed = c.ints(1);
  const NDArray indices = c.has(1) || listed.empty() ? indices_in(c, 1)
                          : listed.size() == 1       ? reshape(int64_vector(listed), {})
                                                     : int64_vector(listed);
  return call("tf.GatherV2", {c[0], indices, c.has(2) ? c.integer_in(2) : listed_axis});
}

NDArray gather_tuples(OpCall& c) {
  c.b(0);
  return call("tf.GatherNd", {c[0], indices_in(c, 1)});
}

/// The indices come last. Before them is one table, or each of its rows.
NDArray embedding_lookup(OpCall& c) {
  c.i(0, 0);  // how several tables would share the rows
  Arrays rows = c.inputs();
  rows.pop_back();
  const NDArray table = c.has(2) ? stack(rows, 0) : c[0];
  require_same_dtype(rows);
  return call("tf.GatherV2", {table, indices_in(c, std::max<size_t>(rows.size(), 1)), 0});
}

NDArray scatter_rows(OpCall& c, const NDArray& x, const NDArray& updates, Combine combine) {
  c.b(1);
  require_min_rank_of("the first input", x, 1);
  const NDArray indices = as_indices_below(x.dim(0), indices_in(c, 1), "indices");
  const Selection rows = select_slices(x.shape(), indices, 0);
  require_shape_of("the updates", updates, rows.shape_from(x.shape()));
  return scatter(x, rows, updates, combine);
}

template <Combine kCombine>
NDArray scatter_op(OpCall& c) {
  return scatter_rows(c, c[0], c[2], kCombine);
}

NDArray scatter_divide(OpCall& c) {
  const NDArray ones = filled(c[0].shape(), 1.0, c.dtype_of(0));
  return quotient(c[0], scatter_rows(c, ones, c[2], Combine::kMultiply));
}

/// A segment without elements gives 0, or 1 for a product.
NDArray sorted_segments(OpCall& c, const char* by) {
  const NDArray ids = indices_in(c, 1);
  NDArray found = call("tf._Segment", {c[0], ids}, {{"by", by}});
  if (inferring() || by[0] != 'm') return found;
  const NDArray ones = filled(ids.shape() + Shape::filled(found.ndim() - 1, 1), 1.0, DType::kInt32);
  return only_where(astype(call("segment_sum", {ones, ids}), DType::kBool), found);
}

int64_t segment_count(OpCall& c) {
  if (!c.has(2)) return c.i(0);
  c.i(0, 0);
  return c.size_in(2);
}

NDArray segment_ids(OpCall& c) {
  return as_indices_below(segment_count(c), indices_in(c, 1), "segment ids");
}

NDArray segments(OpCall& c, const char* op, const NDArray& data) {
  return astype(call(op, {data, segment_ids(c), segment_count(c)}), data.dtype());
}

NDArray segment_extremes(OpCall& c, bool is_max) {
  return call("tf._UnsortedExtreme", {c[0], segment_ids(c), segment_count(c), is_max});
}

NDArray segment_averages(OpCall& c, Row::Unary of_count) {
  const NDArray data = astype(c[0], widen_half(c.dtype_of(0)));
  const NDArray sums = segments(c, "segment_sum", data);
  const NDArray ones = filled(c[1].shape() + Shape::filled(sums.ndim() - 1, 1), 1.0, data.dtype());
  const NDArray counts = maximum(segments(c, "segment_sum", ones), number(1));
  return astype(sums / of_count(counts), c.dtype_of(0));
}

/// A vector as the condition chooses whole rows.
NDArray choose(OpCall& c) {
  c.gives({c.dtype_of(1)});
  require_same_dtype({c[1], c[2]});
  const size_t added = c[0].ndim() == 1 && c[1].ndim() > 1 ? c[1].ndim() - 1 : 0;
  return where(reshape(c[0], c[0].shape() + Shape::filled(added, 1)), c[1], c[2]);
}

/// Where a condition of x's shape holds, x takes a scalar y, or else y's elements one after
/// another.
Arrays where_np(OpCall& c) {
  if (c.input_count() == 1) {
    c.gives(0, DType::kInt64);
    const NDArray places = call("tf.Where", {with_leading_axes(c[0], 1)});
    return call_many("tf.Unpack", {places, c.result_count(places.dim(1)), 1});
  }
  c.gives({c.dtype_of(1)});
  if (!shapes_agree(c[0].shape(), c[1].shape())) return {choose(c)};
  require_same_dtype({c[1], c[2]});
  const NDArray holds = astype(c[0], DType::kBool);
  NDArray values = ravel(c[2]);
  if (values.size() != 1) values = take(values, maximum(cumsum(ravel(holds), 0) - 1, number(0)), 0);
  return {where(holds, reshape(values, values.size() == 1 ? Shape() : holds.shape()), c[1])};
}

/// One more than the greatest of the integers.
int64_t count_for(const NDArray& integers) {
  if (integers.size() == 0) return 0;
  if (!integers.has_data()) return kUnknown;
  int64_t count = 0;
  for (const int64_t n : known_integers(integers)) count = std::max(count, add_sizes(n, 1));
  return count;
}

NDArray positions_below(int64_t count) {
  if (count == kUnknown) return NDArray::without_data(DType::kInt64, {kUnknown});
  return iota(count, DType::kInt64);
}

/// An input gives the mask's length exactly, but an iArg only the least that it may be.
NDArray sequence_mask(OpCall& c) {
  const size_t code = c.has(1) ? 0 : 1;
  const DType dtype = c.result_dtype(c.i_count() > code ? dtype_coded(c.i(code)) : DType::kBool);
  const NDArray lengths = indices_in(c, 0);
  int64_t length = c.has(1) ? c.size_in(1) : count_for(lengths);
  if (!c.has(1)) {
    const int64_t least = c.i(0, 0);
    if (length != kUnknown) length = std::max({length - 1, least, int64_t{0}});
  }
  require_count("the length", length);
  return astype(less(positions_below(length), expand_dims(lengths, {-1})), dtype);
}

/// For each example, reverses as many elements as its length says.
NDArray reverse_sequences(OpCall& c) {
  const Dims axes = normalize_axes({c.i(1, 0), c.i(0)}, c[0].ndim());
  const NDArray x = move_axes(c[0], axes, {0, 1});
  require_shape_of("the lengths", c[1], {x.dim(0)});
  const NDArray checked = as_indices_below(add_sizes(x.dim(1), 1), indices_in(c, 1), "lengths");
  if (inferring()) return first_type(c[0]);
  const NDArray lengths = expand_dims(astype(checked, DType::kInt64), {1});
  const NDArray steps = iota(x.dim(1), DType::kInt64);
  const NDArray sources = where(less(steps, lengths), lengths - steps - 1, steps);
  return move_axes(call("tf.GatherV2", {x, sources, 1, 1}), {0, 1}, axes);
}

/// The inputs are labels, predictions and perhaps weights. A label is a row.
NDArray confusion_matrix(OpCall& c) {
  const DType dtype = c.result_dtype(DType::kInt64);
  require_rank_of("the labels", c[0], 1);
  require_shape_of("the predictions", c[1], c[0].shape());
  const NDArray pairs = stack({indices_in(c, 0), indices_in(c, 1)}, 1);
  const int64_t classes = c.i_count() > 0 ? c.i(0) : count_for(pairs);
  require_count("the number of classes", classes);
  const NDArray weights = c.has(2) ? astype(c[2], dtype) : filled(c[0].shape(), 1.0, dtype);
  return call("tf.ScatterNd", {pairs, weights, Shape{classes, classes}});
}

/// An iArg wins for the depth, but the inputs win for on and off.
NDArray one_hot(OpCall& c) {
  const DType dtype = c.result_dtype(DType::kFloat32);
  const auto value = [&](size_t i, double absent) {
    const double listed = c.t(i, absent);
    return c.has(2 + i) ? reshape(astype(c[2 + i], dtype), {}) : scalar(listed, dtype);
  };
  c.optional(1);
  const int64_t depth = c.i_count() > 1 || !c.has(1) ? c.i(1) : c.size_in(1);
  return call("onehot", {indices_in(c, 0), depth, c.i(0, -1), value(0, 1), value(1, 0)});
}

/// The indices are a row of coordinates for each value, in any shape.
NDArray sparse_to_dense(OpCall& c) {
  const DType dtype = c.dtype_of(2);
  c.gives({dtype});
  const Shape shape = c.shape_in(1);
  const NDArray indices = reshape(c[0], {c[2].size(), std::ssize(shape)});
  const NDArray rest = c.has(3) ? reshape(astype(c[3], dtype), {}) : scalar(0, dtype);
  return call("tf.SparseToDense", {indices, shape, ravel(c[2]), rest, false});
}

constexpr Row kRows[] = {
    {"gather", gather_slices, kMoves},
    {"gather_nd", gather_tuples},
    {"embedding_lookup", embedding_lookup},
    {"scatter_update", scatter_op<Combine::kUpdate>},
    {"scatter_add", scatter_op<Combine::kAdd>},
    {"scatter_sub", [](OpCall& c) { return scatter_rows(c, c[0], -c[2], Combine::kAdd); }},
    {"scatter_mul", scatter_op<Combine::kMultiply>},
    {"scatter_div", scatter_divide},
    {"scatter_max", scatter_op<Combine::kMax>},
    {"scatter_min", scatter_op<Combine::kMin>},

    {"segment_sum", [](OpCall& c) { return sorted_segments(c, "sum"); }},
    {"segment_prod", [](OpCall& c) { return sorted_segments(c, "prod"); }},
    {"segment_max", [](OpCall& c) { return sorted_segments(c, "max"); }},
    {"segment_min", [](OpCall& c) { return sorted_segments(c, "min"); }},
    {"segment_mean", [](OpCall& c) { return sorted_segments(c, "mean"); }, kFloats},
    {"unsorted_segment_sum", [](OpCall& c) { return segments(c, "segment_sum", c[0]); }},
    {"unsorted_segment_prod", [](OpCall& c) { return segments(c, "segment_prod", c[0]); }},
    {"unsorted_segment_max", [](OpCall& c) { return segment_extremes(c, true); }},
    {"unsorted_segment_min", [](OpCall& c) { return segment_extremes(c, false); }},
    {"unsorted_segment_mean", [](OpCall& c) { return segment_averages(c, identity); }, kFloats},
    {"unsorted_segment_sqrt_n", [](OpCall& c) { return segment_averages(c, sqrt); }, kFloats},

    {"Where", [](OpCall& c) { return c.has(1) ? choose(c) : call("tf.Where", {c[0]}); },
     kGivesInt64},
    {"where_np", where_np},
    {"dynamic_partition",
     [](OpCall& c) {
       c.gives(c.i(0), c.dtype_of(0));
       return call_many("tf.DynamicPartition", {c[0], indices_in(c, 1), c.i(0)});
     }},
    {"dynamic_stitch",
     [](OpCall& c) {
       const DType dtype = c.dtype_of(c.input_count() / 2);
       c.gives({dtype});
       return call("tf.DynamicStitch", {c.inputs(), dtype});
     }},
    {"listdiff",
     [](OpCall& c) {
       c.gives({c.dtype_of(0), DType::kInt64});
       return call_many("tf.ListDiff", {c[0], c[1], DType::kInt64});
     }},
    {"invert_permutation", [](const NDArray& x) { return call("tf.InvertPermutation", {x}); }},
    {"sequence_mask", sequence_mask},
    {"reverse_sequence", reverse_sequences},
    {"confusion_matrix", confusion_matrix},
    {"onehot", one_hot},
    {"compat_sparse_to_dense", sparse_to_dense},
};

}  // namespace

Rows index_rows() { return kRows; }

}  // namespace nd::nd4j
