#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"
#include "ops/checks.h"
#include "ops/nd4j/operands.h"
#include "ops/nd4j/row.h"
#include "ops/registry/call.h"
#include "ops/sizes.h"
#include "primitives/convert.h"
#include "primitives/shape/join.h"
#include "primitives/shape/slice.h"
#include "primitives/shape/views.h"

namespace nd::nd4j {
namespace {

NDArray size_scalar(int64_t size, DType dtype) {
  if (size == kUnknown) return NDArray::without_data(dtype, {});
  return scalar(static_cast<double>(size), dtype);
}

NDArray shape_of(OpCall& c) {
  const DType dtype = c.result_dtype(dtype_coded(c.i(0, 10)));
  return size_vector(c[0].shape(), dtype);
}

NDArray rank_of(OpCall& c) {
  c.gives({DType::kInt32});
  return size_scalar(std::ssize(c[0].shape()), DType::kInt32);
}

NDArray size_at(OpCall& c) {
  return size_scalar(c[0].shape()[normalize_axis(c.i(0), c[0].ndim())], DType::kInt64);
}

/// An order may come before the sizes. It says only how ND4J lays the result out in memory.
NDArray reshape_to(OpCall& c) {
  const int64_t first = c.i(0, 0);
  const size_t sizes = first == -'c' || first == -'f';
  return reshape(c[0], c.shape_or_input(sizes, 1));
}

NDArray permute_axes(OpCall& c) {
  const Dims axes = c.ints_or_input(0, 1);
  return call("transpose", {c[0], axes.empty() ? Axes() : axes});
}

/// An axis that is named stays if its size is not 1.
NDArray squeeze_axes(OpCall& c) {
  const NDArray& x = c[0];
  Dims axes;
  for (const int64_t axis : Reduction(x.shape(), axes_of(c, 1)).reduced) {
    if (known_size(x.shape()[axis]) == 1) axes.push_back(axis);
  }
  return squeeze(x, axes);
}

/// The axis in that input if there is one, or else in that iArg.
int64_t axis_of(OpCall& c, size_t input, size_t i_arg) {
  const int64_t listed = c.i(i_arg, 0);
  return c.has(input) ? c.integer_in(input) : listed;
}

/// With the bArg, the last input is the axis.
NDArray concatenate(OpCall& c) {
  Arrays parts = c.inputs();
  if (c.b(0) && parts.size() > 1) parts.pop_back();
  const int64_t axis = axis_of(c, parts.size(), 0);
  require_same_dtype(parts);
  for (NDArray& part : parts) part = with_leading_axes(part, 1);
  return concat(parts, axis);
}

NDArray flatten(OpCall& c) {
  const bool is_fortran = is_fortran_order(c.i(0, 'c'));
  Arrays parts = c.inputs();
  require_same_dtype(parts);
  for (NDArray& part : parts) part = ravel(is_fortran ? call("transpose", {part}) : part);
  return concat(parts, 0);
}

/// A second iArg gives the number of results where the axis's size is unknown.
Arrays unstack_axis(OpCall& c) {
  c.gives(0, c.dtype_of(0));
  const int64_t axis = c.i(0, 0);
  const int64_t size = c[0].shape()[normalize_axis(axis, c[0].ndim())];
  return call_many("tf.Unpack", {c[0]}, {{"num", c.result_count(c.i(1, size))}, {"axis", axis}});
}

/// With two inputs, the scalar is the axis. Without ranks, it is the one that could be.
Arrays split_equally(OpCall& c) {
  const bool axis_leads = c.has(1) && (c.is_scalar(0) || !is_integer(c.dtype_of(1)));
  c.gives(c.i(0), c.dtype_of(axis_leads));
  const int64_t axis = axis_of(c, !axis_leads, 1);
  return call_many("tf.Split", {axis, c[axis_leads]}, {{"num_split", c.i(0)}});
}

Arrays split_by_sizes(OpCall& c) {
  c.gives(c.i(1, 0), c.dtype_of(0));
  const int64_t count = c.i_count() > 1 ? c.i(1) : c.result_count(c[1].size());
  c.gives(count, c.dtype_of(0));
  return call_many("tf.SplitV", {c[0], c.shape_in(1), axis_of(c, 2, 0)}, {{"num_split", count}});
}

/// One of `count` lists of one length: a further input, or a part of the iArgs from `first` on.
Dims nth_list(OpCall& c, size_t index, size_t count, size_t first) {
  const Dims all = c.ints(first);
  if (c.has(1)) return c.shape_in(1 + index);
  if (all.size() % count != 0) {
    fail(ErrorCode::kArgument, "expected ", count, " lists of one length in iArgs, got ", all);
  }
  const size_t length = all.size() / count;
  return all.from(index * length).first(length);
}

NDArray strided_slice(OpCall& c) {
  return call("tf.StridedSlice", {c[0], nth_list(c, 0, 3, 5), nth_list(c, 1, 3, 5),
                                  nth_list(c, 2, 3, 5), c.i(0), c.i(2), c.i(1), c.i(3), c.i(4)});
}

/// Each further input is one index: its kind, two numbers that say nothing more, and its bounds.
NDArray create_view(OpCall& c) {
  enum Kind : uint8_t { kPoint, kInterval, kAll, kNewAxis };
  std::vector<Slice> index;
  for (size_t input = 1; c.has(input); ++input) {
    const Dims item = c.integers_in(input);
    const auto is = [&](Kind kind, size_t length) {
      return item.size() >= length && item[0] == kind;
    };
    if (is(kPoint, 4)) {
      index.push_back({Slice::Kind::kIndex, item[3]});
    } else if (is(kInterval, 7)) {
      const bool is_inclusive = item[6] > 0;
      index.push_back({Slice::Kind::kRange, item[3], add_sizes(item[4], is_inclusive), item[5]});
      if (is_inclusive && item[4] == -1) index.back().stop.reset();
    } else if (is(kAll, 1) || is(kNewAxis, 1)) {
      index.push_back({item[0] == kAll ? Slice::Kind::kRange : Slice::Kind::kNewAxis});
    } else {
      fail(ErrorCode::kArgument, "expected a point, an interval, all or a new axis, got ", item);
    }
  }
  return slice(c[0], index);
}

/// The axis is the last iArg, after any counts.
NDArray repeat(OpCall& c) {
  const size_t last = std::max<size_t>(c.i_count(), 1) - 1;
  const int64_t axis = c.i(last);
  return call("repeat", {c[0], c.has(1) ? indices_in(c, 1) : int64_vector(c.ints(0, last)), axis});
}

Arrays meshgrid(OpCall& c) {
  c.gives(c.input_count(), c.dtype_of(0));
  Arrays vectors = c.inputs();
  require_same_dtype(vectors);
  for (NDArray& vector : vectors) vector = ravel(vector);
  return call_many("meshgrid", {vectors}, {{"indexing", c.i(0, 1) != 0 ? "xy" : "ij"}});
}

// Outside a file's branch, no value can be absent, so an empty vector stands for one that is.

Arrays switch_value(OpCall& c) {
  c.gives(2, c.dtype_of(0));
  Arrays results(2, filled({0}, 0.0, c.dtype_of(0)));
  require_broadcast_of("the predicate", c[1], Shape::filled(c[1].ndim(), 1));
  results[known_reals(c[1])[0] != 0] = c[0];
  return results;
}

NDArray merge_values(OpCall& c) {
  const Arrays values = c.inputs();
  require_same_dtype(values);
  for (const NDArray& value : values) {
    if (known_size(value.size()) != 0) return value;
  }
  return values[0];
}

constexpr Row kRows[] = {
    {"shape_of", shape_of, kMeasures},
    {"rank", rank_of},
    {"size", [](OpCall& c) { return size_scalar(c[0].size(), DType::kInt64); }, kGivesInt64},
    {"size_at", size_at, kGivesInt64 | kMeasures},
    {"is_numeric_tensor",
     [](OpCall& c) { return scalar(c.dtype_of(0) != DType::kBool, DType::kBool); }, kGivesBool},

    {"reshape", reshape_to, kMoves | kShapedByLast},
    {"set_shape", [](OpCall& c) { return reshape(c[0], c.shape_in(1)); }},
    {"permute", permute_axes},
    {"transpose", permute_axes},
    {"expand_dims",
     [](OpCall& c) { return expand_dims(c[0], {c.has(1) ? axis_of(c, 1, 0) : c.i(0)}); }, kMoves},
    {"squeeze", squeeze_axes, kMoves},
    {"reverse", [](OpCall& c) { return flip(c[0], c.ints_or_input(0, 1)); }},
    {"tile",
     [](OpCall& c) { return call("tf.Tile", {c[0], int64_vector(c.ints_or_input(0, 1))}); }},
    {"repeat", repeat},
    {"meshgrid", meshgrid},

    {"concat", concatenate, kJoins},
    {"stack", [](OpCall& c) { return stack(alike_inputs(c), c.i(0, 0)); }, kJoins},
    {"flatten", flatten},
    {"unstack", unstack_axis, kMoves},
    {"split", split_equally},
    {"split_v", split_by_sizes},
    {"slice",
     [](OpCall& c) { return call("tf.Slice", {c[0], nth_list(c, 0, 2, 0), nth_list(c, 1, 2, 0)}); },
     kMoves},
    {"strided_slice", strided_slice, kMoves},
    {"create_view", create_view},

    {"switch", switch_value},
    {"merge", merge_values},
    {"noop", [](OpCall& c) { return c.has(0) ? c.inputs()[0] : scalar(0, DType::kFloat32); }},
};

}  // namespace

Rows shape_rows() { return kRows; }

}  // namespace nd::nd4j
