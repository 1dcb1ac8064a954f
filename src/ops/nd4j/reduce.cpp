#include "primitives/reduce/reduce.h"

#include "array/elements.h"
#include "ops/checks.h"
#include "ops/nd4j/operands.h"
#include "ops/nd4j/row.h"
#include "ops/registry/call.h"
#include "primitives/convert.h"
#include "primitives/decompositions/norm.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/elementwise/exponential.h"
#include "primitives/elementwise/logic.h"
#include "primitives/elementwise/selection.h"
#include "primitives/one_hot.h"
#include "primitives/reduce/scan.h"
#include "primitives/reduce/statistics.h"
#include "primitives/shape/views.h"

namespace nd::nd4j {
namespace {

// Each of these keeps the reduced axes, which finish() may then take away.
using Reducer = NDArray (*)(const NDArray& x, const Dims& axes);
using PairReducer = NDArray (*)(const NDArray& x, const NDArray& y, const Dims& axes);

NDArray total(const NDArray& x, const Dims& axes) { return sum(x, axes, true); }
NDArray product(const NDArray& x, const Dims& axes) { return prod(x, axes, true); }
NDArray average(const NDArray& x, const Dims& axes) { return mean(x, axes, true); }
NDArray every(const NDArray& x, const Dims& axes) { return all(x, axes, true); }
NDArray some(const NDArray& x, const Dims& axes) { return any(x, axes, true); }

/// The 16-bit floats compute in float32, and are rounded once.
NDArray widened(const NDArray& x) { return astype(x, widen_half(x.dtype())); }

NDArray norm(const NDArray& x, const Dims& axes) { return vector_norm(widened(x), 2, axes, true); }

NDArray greatest(const NDArray& x, const Dims& axes) {
  return call("tf.Max", {x, axes}, {{"keep_dims", true}});
}

NDArray least(const NDArray& x, const Dims& axes) {
  return call("tf.Min", {x, axes}, {{"keep_dims", true}});
}

NDArray greatest_magnitude(const NDArray& x, const Dims& axes) {
  return Reduction(x.shape(), axes).count == 0 ? total(x, axes) : greatest(abs(x), axes);
}

NDArray entropy(const NDArray& x, const Dims& axes) { return -total(x * log(x), axes); }
NDArray log_entropy(const NDArray& x, const Dims& axes) { return log(entropy(x, axes)); }
NDArray entropy_in_bits(const NDArray& x, const Dims& axes) { return -total(x * log2(x), axes); }

NDArray is_zero(const NDArray& x) { return logical_not(x); }
NDArray is_not_zero(const NDArray& x) { return astype(x, DType::kBool); }

template <Row::Unary kMap, Reducer kReduce>
NDArray of(const NDArray& x, const Dims& axes) {
  return kReduce(kMap(x), axes);
}

NDArray dot(const NDArray& x, const NDArray& y, const Dims& axes) { return total(x * y, axes); }

NDArray cosine_similarity(const NDArray& x, const NDArray& y, const Dims& axes) {
  return dot(x, y, axes) / (norm(x, axes) * norm(y, axes));
}

NDArray cosine_distance(const NDArray& x, const NDArray& y, const Dims& axes) {
  return 1 - cosine_similarity(x, y, axes);
}

NDArray jaccard_distance(const NDArray& x, const NDArray& y, const Dims& axes) {
  return 1 - total(minimum(x, y), axes) / total(maximum(x, y), axes);
}

template <Row::Binary kCompare, Reducer kReduce>
NDArray between(const NDArray& x, const NDArray& y, const Dims& axes) {
  return kReduce(kCompare(x, y), axes);
}

/// The reduction that a call asks for. The axes may be that input.
struct Asked : Reduction {
  explicit Asked(OpCall& c, size_t axes_input = 1)
      : Reduction(c[0].shape(), axes_of(c, axes_input)), keeps_axes(c.b(0)) {}

  NDArray finish(const NDArray& result, DType dtype) const {
    return astype(keeps_axes ? result : squeeze(result, reduced), dtype);
  }

  /// From one element for each row of merged_last().
  NDArray finish_rows(const NDArray& result, DType dtype) const {
    return finish(expand_dims(result, reduced), dtype);
  }

  bool keeps_axes;
};

NDArray reduce(OpCall& c, const NDArray& x, Reducer reducer, DType dtype) {
  const Asked asked(c);
  return asked.finish(reducer(x, asked.reduced), dtype);
}

NDArray reduce_floats(OpCall& c, Reducer reducer) {
  const NDArray x = first_as_floats(c);
  return reduce(c, widened(x), reducer, x.dtype());
}

template <Reducer kReduce>
NDArray same(OpCall& c) {
  return reduce(c, c[0], kReduce, c.dtype_of(0));
}

template <Reducer kReduce>
NDArray floats(OpCall& c) {
  return reduce_floats(c, kReduce);
}

template <Reducer kReduce, DType kDType>
NDArray giving(OpCall& c) {
  return reduce(c, c[0], kReduce, kDType);
}

/// y has the shape of x, or as many elements as one result comes from.
NDArray reduce_pair(OpCall& c, PairReducer reducer) {
  const NDArray x = first_as_floats(c);
  const Asked asked(c, 2);
  c.t(1, 0);  // two zeros, in which ND4J accumulates
  NDArray y = astype(c[1], x.dtype());
  if (!shapes_agree(x.shape(), y.shape())) {
    Shape part = x.shape();
    for (const int64_t axis : asked.kept) part[axis] = 1;
    if (!sizes_agree(y.size(), asked.count)) require_shape_of("y", y, x.shape());
    y = reshape(y, part);
  }
  return asked.finish(reducer(widened(x), widened(y), asked.reduced), x.dtype());
}

template <PairReducer kReduce>
NDArray pair(OpCall& c) {
  return reduce_pair(c, kReduce);
}

NDArray spread(OpCall& c, bool takes_root) {
  const NDArray x = first_as_floats(c);
  const Asked asked(c);
  // ND4J leaves out the correction where it would divide by zero.
  const double ddof = c.b(1, true) && asked.count != 1;
  return asked.finish((takes_root ? standard_deviation : variance)(x, asked.reduced, ddof, true),
                      x.dtype());
}

NDArray log_sum_exp(OpCall& c) {
  Asked asked(c);
  asked.keeps_axes |= c.t(0, 0) != 0;
  return asked.finish(logsumexp(c[0], asked.reduced, true), c.dtype_of(0));
}

Arrays moments(OpCall& c) {
  c.gives(2, c.dtype_of(0));
  return call_many("moments", {c[0], axes_of(c, 1)}, {{"keepdims", c.b(0)}});
}

/// From a count, and the sums of the elements and of their squares, each less a shift.
Arrays normalize_moments(OpCall& c) {
  const DType dtype = float_or_default(c.dtype_of(1));
  c.gives(2, dtype);
  const NDArray count = astype(c[0], dtype);
  const NDArray shifted_mean = astype(c[1], dtype) / count;
  return {shifted_mean + c.t(0, 0), astype(c[2], dtype) / count - square(shifted_mean)};
}

/// A constant run of elements gives zeros.
NDArray standardize(OpCall& c) {
  const Axes axes = axes_of(c, 1);
  const NDArray variances = variance(c[0], axes, 0, true);
  const NDArray is_flat = equal(variances, number(0));
  const NDArray deviations = sqrt(where(is_flat, number(1), variances));
  return except_where(is_flat, (c[0] - mean(c[0], axes, true)) / deviations);
}

NDArray clip_by_norm(OpCall& c, bool is_averaged) {
  const Reduction reduction(c[0].shape(), axes_of(c, 2));
  const NDArray limit = operand_of(c, 1, 0);
  NDArray size = norm(c[0], reduction.reduced);
  if (is_averaged) size = size / static_cast<double>(reduction.count);
  const NDArray exceeds = greater(size, limit);
  const NDArray scaled = c[0] * (limit / where(exceeds, size, number(1)));
  return where(exceeds, astype(scaled, c.dtype_of(0)), c[0]);
}

/// Without axes the result is a scalar, whatever keepDims says.
NDArray index_of_extreme(OpCall& c, bool is_greatest) {
  const DType dtype = c.result_dtype(DType::kInt64);
  Asked asked(c);
  asked.keeps_axes &= axes_of(c, 1).has_value();
  const NDArray rows = asked.merged_last(c[0]);
  return asked.finish_rows((is_greatest ? argmax : argmin)(rows, -1, false), dtype);
}

/// -1 where no element meets the condition.
NDArray index_of_match(OpCall& c, bool is_last) {
  const Asked asked(c);
  const NDArray rows = asked.merged_last(meets_condition(c, c[0]));
  const auto last = static_cast<double>(std::max<int64_t>(asked.count, 1) - 1);
  const NDArray index = is_last ? last - argmax(flip(rows, {-1}), -1) : argmax(rows, -1);
  return asked.finish_rows(where(any(rows, Dims{-1}), index, number(-1)), DType::kInt64);
}

/// Undoes merged_last() for an array of the shape.
NDArray unmerged(const NDArray& rows, const Reduction& reduction, const Shape& shape) {
  const Dims order = reduction.kept + reduction.reduced;
  return move_axes(reshape(rows, pick(shape, order)), Dims::iota(order.size()), order);
}

/// 1 at the first of the greatest elements.
NDArray is_max(OpCall& c) {
  const DType dtype = c.dtype_of(0);
  const Reduction reduction(c[0].shape(), axes_of(c, 1));
  if (c[0].size() == 0) return c[0];
  const NDArray index = argmax(reduction.merged_last(c[0]), -1);
  const NDArray rows =
      mark_indices(index, reduction.count, index.ndim(), scalar(1, dtype), scalar(0, dtype), false);
  return unmerged(rows, reduction, c[0].shape());
}

/// Several axes count as one, in C order.
NDArray running(OpCall& c, bool multiplies) {
  const ScanOptions options{.exclusive = c.i(0) != 0, .reverse = c.i(1) != 0};
  const Reduction reduction(c[0].shape(), axes_of(c, 1, 2));
  const auto scan = [&](const NDArray& x, int64_t axis) {
    return astype((multiplies ? cumprod : cumsum)(x, axis, options), x.dtype());
  };
  if (reduction.reduced.size() == 1) return scan(c[0], reduction.reduced[0]);
  return unmerged(scan(reduction.merged_last(c[0]), -1), reduction, c[0].shape());
}

NDArray is_ordered(OpCall& c, Row::Binary compare) {
  const Neighbours neighbours(ravel(c[0]), 0);
  return all(compare(neighbours.earlier, neighbours.later));
}

constexpr Row kRows[] = {
    {"reduce_sum", same<total>},
    {"reduce_prod", same<product>},
    {"reduce_max", same<greatest>},
    {"reduce_min", same<least>},
    {"asum", same<of<abs, total>>},
    {"amax", same<greatest_magnitude>},
    {"amin", same<of<abs, least>>},
    {"reduce_mean", floats<average>},
    {"amean", floats<of<abs, average>>},
    {"reduce_norm1", floats<of<abs, total>>},
    {"reduce_norm2", floats<norm>},
    {"reduce_normmax", floats<greatest_magnitude>},
    {"reduce_sqnorm", floats<of<square, total>>},
    {"entropy", floats<entropy>},
    {"logentropy", floats<log_entropy>},
    {"shannonentropy", floats<entropy_in_bits>},
    {"all", giving<every, DType::kBool>, kGivesBool},
    {"any", giving<some, DType::kBool>, kGivesBool},
    {"countZero", giving<of<is_zero, total>, DType::kInt64>, kGivesInt64},
    {"countNonZero", giving<of<is_not_zero, total>, DType::kInt64>, kGivesInt64},
    {"match_condition",
     [](OpCall& c) { return reduce(c, meets_condition(c, c[0]), total, DType::kInt64); },
     kGivesInt64},
    {"var", [](OpCall& c) { return spread(c, false); }},
    {"std", [](OpCall& c) { return spread(c, true); }},
    {"reduce_logsumexp", log_sum_exp, kFloats},
    {"zero_fraction",
     [](OpCall& c) {
       c.gives({DType::kFloat64});
       return mean(is_zero(c[0]));
     }},

    {"dot", pair<dot>},
    {"cosinesimilarity", pair<cosine_similarity>},
    {"cosinedistance", pair<cosine_distance>},
    {"euclidean", pair<between<subtract, norm>>},
    {"manhattan", pair<between<subtract, of<abs, total>>>},
    {"hammingdistance", pair<between<not_equal, average>>},
    {"jaccarddistance", pair<jaccard_distance>},

    {"argmax", [](OpCall& c) { return index_of_extreme(c, true); }},
    {"argmin", [](OpCall& c) { return index_of_extreme(c, false); }},
    {"first_index", [](OpCall& c) { return index_of_match(c, false); }, kGivesInt64},
    {"last_index", [](OpCall& c) { return index_of_match(c, true); }, kGivesInt64},
    {"ismax", is_max},
    {"is_non_decreasing", [](OpCall& c) { return is_ordered(c, less_equal); }, kGivesBool},
    {"is_strictly_increasing", [](OpCall& c) { return is_ordered(c, less); }, kGivesBool},

    {"moments", moments, kFloats},
    {"normalize_moments", normalize_moments},
    {"standardize", standardize, kFloats},
    {"clipbynorm", [](OpCall& c) { return clip_by_norm(c, false); }, kFloats},
    {"clipbyavgnorm", [](OpCall& c) { return clip_by_norm(c, true); }, kFloats},
    {"cumsum", [](OpCall& c) { return running(c, false); }},
    {"cumprod", [](OpCall& c) { return running(c, true); }},
};

}  // namespace

Rows reduce_rows() { return kRows; }

}  // namespace nd::nd4j
