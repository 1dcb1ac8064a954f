// The ops that read or write slices by index.
#include "primitives/index/gather.h"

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
#include "primitives/elementwise/logic.h"
#include "primitives/reduce/reduce.h"
#include "primitives/shape/join.h"
#include "primitives/shape/views.h"
#include "primitives/sort/sort.h"

namespace nd::tensorflow {
namespace {

NDArray gather_slices(const NDArray& x, const NDArray& indices, std::optional<int64_t> given_axis,
                      int64_t batch_dims) {
  const int64_t rank = std::ssize(indices.shape());
  const int64_t batch = batch_dims < 0 ? batch_dims + rank : batch_dims;
  const int64_t wanted = given_axis.value_or(batch);
  const auto axis = static_cast<int64_t>(normalize_axis(wanted, x.ndim()));
  if (batch < 0 || batch > std::min(rank, axis)) {
    fail(ErrorCode::kArgument, "expected batch_dims within the indices' rank, ", rank,
         ", and up to the axis, ", axis, ", got ", batch_dims);
  }
  as_indices_below(x.dim(axis), indices, "indices");
  if (batch == 0) return take(x, indices, axis);
  const NDArray source = move_axis(x, axis, batch);
  const NDArray picked =
      gather(source, select_tuples(source.shape(), expand_dims(indices, {rank}), batch));
  // The axes between the batch and the gathered one go back before those of the indices.
  return move_axes(picked, Dims::iota(rank + axis - batch).from(rank),
                   Dims::iota(axis).from(batch));
}

enum class BadIndices : uint8_t { kUnset, kDefault, kError, kIgnore };

/// The tuples that lie within the shape, as a selection from the axes before the indices' last.
Selection tuples_within(const Shape& shape, const NDArray& indices) {
  const size_t depth = std::min<int64_t>(indices.dim(-1), std::ssize(shape));
  const NDArray fits = logical_and(greater_equal(indices, number(0)),
                                   less(indices, int64_vector(shape.first(depth))));
  return {nonzero_positions(all(fits, Dims{-1})), 0, indices.ndim() - 1};
}

NDArray gather_tuples(const NDArray& x, const NDArray& indices, BadIndices policy) {
  require_min_rank_of("params", x, 1);
  require_min_rank_of("indices", indices, 1);
  if (policy != BadIndices::kIgnore || inferring()) return gather(x, tuples_in(x.shape(), indices));
  const Selection kept = tuples_within(x.shape(), indices);
  const NDArray slices = gather(x, tuples_in(x.shape(), gather(indices, kept)));
  return scatter_add(indices.shape().first(kept.last) + slices.shape().from(1), kept, slices);
}

NDArray scatter_tuples(const NDArray& x, NDArray indices, NDArray updates, BadIndices policy,
                       Combine combine) {
  require_min_rank_of("the result", x, 1);
  require_min_rank_of("indices", indices, 1);
  if (inferring()) return NDArray::without_data(x.dtype(), x.shape());
  if (indices.size() == 0 && updates.size() == 0) return copy(x);
  // A vector holds an index for each update, and not one tuple.
  if (indices.ndim() == 1) indices = expand_dims(indices, {1});
  const size_t depth = std::min<int64_t>(indices.dim(-1), std::ssize(x.shape()));
  require_shape_of("updates", updates,
                   indices.shape().first(indices.ndim() - 1) + x.shape().from(depth));
  if (policy == BadIndices::kIgnore) {
    const Selection kept = tuples_within(x.shape(), indices);
    indices = gather(indices, kept);
    updates = gather(updates, kept);
  }
  return scatter(x, tuples_in(x.shape(), indices), updates, combine);
}

NDArray subtract_tuples(const NDArray& x, const NDArray& indices, const NDArray& updates,
                        BadIndices policy) {
  return scatter_tuples(x, indices, -updates, policy, Combine::kAdd);
}

NDArray scatter_into_zeros(const NDArray& indices, const NDArray& updates, const Shape& shape,
                           BadIndices policy) {
  const NDArray zeros = broadcast_to(scalar(0, updates.dtype()), shape);
  return scatter_tuples(zeros, indices, updates, policy, Combine::kAdd);
}

NDArray scatter_rows(const NDArray& x, const NDArray& rows, const NDArray& updates,
                     Combine combine) {
  require_min_rank_of("x", x, 1);
  require_rank_of("i", rows, 1);
  require_shape_of("v", updates, rows.shape() + x.shape().from(1));
  return scatter(x, select_slices(x.shape(), rows, 0, IndexMode::kWrap), updates, combine);
}

NDArray subtract_rows(const NDArray& x, const NDArray& rows, const NDArray& updates) {
  return scatter_rows(x, rows, -updates, Combine::kAdd);
}

/// The data with one row for each element of the indices, whose shape begins its own.
NDArray as_rows(const NDArray& data, const NDArray& indices) {
  const Shape row = data.shape().from(std::min(indices.ndim(), data.ndim()));
  require_shape_of("data", data, indices.shape() + row);
  return reshape(data, Shape{indices.size()} + row);
}

Arrays dynamic_partition(const NDArray& data, const NDArray& partitions, int64_t count) {
  require_count("num_partitions", count);
  as_indices_below(count, partitions, "partitions");
  const NDArray rows = as_rows(data, partitions);
  if (inferring()) return split_into(rows, 0, Dims::filled(checked_pieces(count), kUnknown));
  const NDArray ids = ravel(partitions);
  return split_into(take(rows, argsort(ids, 0), 0), 0,
                    known_integers(call("bincount", {ids}, {{"minlength", count}})));
}

/// The inputs are the indices, and then as many arrays of data.
NDArray dynamic_stitch(const Arrays& inputs, DType /*dtype*/) {
  const size_t count = inputs.size() / 2;
  if (inputs.size() % 2 != 0) fail(ErrorCode::kArgument, "expected data for each array of indices");
  Arrays indices;
  Arrays data;
  for (size_t i = 0; i < count; ++i) {
    indices.push_back(ravel(inputs[i]));
    data.push_back(as_rows(inputs[count + i], inputs[i]));
  }
  const NDArray places = concat(indices, 0);
  const NDArray rows = concat(data, 0);
  const Shape shape = Shape{count_for(places)} + rows.shape().from(1);
  as_indices_below(shape[0], places, "indices");
  return scatter(broadcast_to(scalar(0, rows.dtype()), shape), select_slices(shape, places, 0),
                 rows, Combine::kUpdate);
}

#define ND_POLICY "*, bad_indices_policy: ''|'DEFAULT'|'ERROR'|'IGNORE' = ''"

constexpr Op kOps[] = {
    {"tf.GatherV2(params: array, indices: array, axis: int?, *, batch_dims: int = 0) "
     "-> output: params",
     "", bind<gather_slices>, kAnySizes | kMovesElements | kComplex, "take"},
    {"tf.GatherNd(params: array, indices: array, " ND_POLICY ") -> output: params", "",
     bind<gather_tuples>, kAnySizes | kComplex, "gather_nd"},
    {"tf.TensorScatterUpdate(tensor: array, indices: array, updates: array, " ND_POLICY ", "
     "combine: 'update'|'add'|'multiply'|'min'|'max' = 'update') -> output: tensor",
     "", bind<scatter_tuples>, kAnySizes | kComplex, "scatter_nd"},
    {"tf.TensorScatterSub(tensor: array, indices: array, updates: array, " ND_POLICY
     ") -> output: tensor",
     "", bind<subtract_tuples>, kAnySizes | kComplex},
    {"tf.ScatterNd(indices: array, updates: array, shape: shape, " ND_POLICY ") -> output: updates",
     "", bind<scatter_into_zeros>, kAnySizes | kComplex},
    {"tf.InplaceUpdate(x: array, i: array, v: array, *, "
     "combine: 'update'|'add'|'multiply'|'min'|'max' = 'update') -> y: x",
     "It changes a copy.", bind<scatter_rows>, kAnySizes, "scatter"},
    {"tf.InplaceSub(x: array, i: array, v: array) -> y: x", "It changes a copy.",
     bind<subtract_rows>, kAnySizes},
    {"tf.DynamicPartition(data: array, partitions: array, *, num_partitions: int) "
     "-> outputs: data...num_partitions",
     "", bind<dynamic_partition>, kAnySizes | kComplex},
    {"tf.DynamicStitch(inputs: arrays, *, T: dtype) -> merged: T", "", bind<dynamic_stitch>,
     kAnySizes | kComplex},
};

}  // namespace

std::span<const Op> gather_ops() { return kOps; }

}  // namespace nd::tensorflow
