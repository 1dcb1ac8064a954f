// Reductions and running totals. They keep their input's dtype.
#include "primitives/reduce/reduce.h"

#include <cmath>

#include "array/apply.h"
#include "array/elements.h"
#include "ops/onnx/families.h"
#include "ops/registry/call.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/exponential.h"
#include "primitives/elementwise/rounding.h"
#include "primitives/reduce/scan.h"
#include "primitives/reduce/statistics.h"
#include "primitives/shape/views.h"

namespace nd::onnx {
namespace {

NDArray widened(const NDArray& x) { return astype(x, widen_half(x.dtype())); }

NDArray sum_of_magnitudes(const NDArray& x, const Axes& axes, bool keepdims) {
  return sum(abs(x), axes, keepdims);
}

NDArray sum_of_squares(const NDArray& x, const Axes& axes, bool keepdims) {
  return sum(square(widened(x)), axes, keepdims);
}

NDArray euclidean_norm(const NDArray& x, const Axes& axes, bool keepdims) {
  return call("vector_norm", {x}, {{"axis", axes}, {"keepdims", keepdims}});
}

NDArray log_of_sum(const NDArray& x, const Axes& axes, bool keepdims) {
  return log(sum(widened(x), axes, keepdims));
}

NDArray truncated_mean(const NDArray& x, const Axes& axes, bool keepdims) {
  if (is_float(x.dtype()) || inferring()) return mean(x, axes, keepdims);
  return truncate_divide(sum(x, axes, keepdims), integer_number(Reduction(x.shape(), axes).count));
}

/// Of no elements, it is the dtype's value that every other beats.
NDArray extreme(const NDArray& x, const Axes& axes, bool keepdims, bool highest) {
  const Reduction reduction(x.shape(), axes);
  if (reduction.count != 0) return (highest ? max : min)(x, axes, keepdims);
  const double lowest = x.dtype() == DType::kBool ? 0 : -INFINITY;
  return reduction.finish(filled(reduction.shape, highest ? lowest : INFINITY, x.dtype()),
                          keepdims);
}

NDArray highest(const NDArray& x, const Axes& axes, bool keepdims) {
  return extreme(x, axes, keepdims, true);
}
NDArray lowest(const NDArray& x, const Axes& axes, bool keepdims) {
  return extreme(x, axes, keepdims, false);
}

/// No axes mean all of them, unless `empty_means_none`. An axis may be named twice.
Axes chosen_axes(const NDArray& x, const Axes& axes, bool empty_means_none) {
  Dims distinct;
  for (int64_t axis : axes.value_or(Dims())) {
    const auto place = static_cast<int64_t>(normalize_axis(axis, x.ndim()));
    if (!distinct.contains(place)) distinct.push_back(place);
  }
  return distinct.empty() && !empty_means_none ? Axes() : distinct;
}

template <auto kReduce>
NDArray reduce(const NDArray& x, const Axes& axes, bool keepdims, bool empty_means_none) {
  return astype(kReduce(x, chosen_axes(x, axes, empty_means_none), keepdims), x.dtype());
}

template <auto kFind>
NDArray position(const NDArray& x, int64_t axis, bool keepdims, bool last) {
  const NDArray place = astype(kFind(last ? flip(x, {axis}) : x, axis, keepdims), DType::kInt64);
  return last && !inferring() ? static_cast<double>(x.dim(axis) - 1) - place : place;
}

template <auto kScan>
NDArray running(const NDArray& x, int64_t axis, bool exclusive, bool reverse) {
  if (axis == kUnknown) return x;
  return astype(kScan(x, axis, {exclusive, reverse}), x.dtype());
}

#define ND_REDUCE                                                                             \
  "(data: array, axes: ints?, *, keepdims: bool = true, noop_with_empty_axes: bool = false) " \
  "-> y: data"

constexpr Op kOps[] = {
    {"onnx.ReduceSum" ND_REDUCE, "", bind<reduce<sum>>, kAnySizes, "sum"},
    {"onnx.ReduceProd" ND_REDUCE, "", bind<reduce<prod>>, kAnySizes, "prod"},
    {"onnx.ReduceMean" ND_REDUCE, "", bind<reduce<truncated_mean>>, kAnySizes, "mean"},
    {"onnx.ReduceMax" ND_REDUCE, "", bind<reduce<highest>>, kAnySizes, "max"},
    {"onnx.ReduceMin" ND_REDUCE, "", bind<reduce<lowest>>, kAnySizes, "min"},
    {"onnx.ReduceL1" ND_REDUCE, "", bind<reduce<sum_of_magnitudes>>, kAnySizes, "vector_norm"},
    {"onnx.ReduceL2" ND_REDUCE, "", bind<reduce<euclidean_norm>>, kAnySizes, "vector_norm"},
    {"onnx.ReduceSumSquare" ND_REDUCE, "", bind<reduce<sum_of_squares>>, kAnySizes},
    {"onnx.ReduceLogSum" ND_REDUCE, "", bind<reduce<log_of_sum>>, kAnySizes},
    {"onnx.ReduceLogSumExp" ND_REDUCE, "", bind<reduce<logsumexp>>, kAnySizes, "logsumexp"},
    {"onnx.ArgMax(data: array, *, axis: int = 0, keepdims: bool = true, "
     "select_last_index: bool = false) -> y: int64",
     "", bind<position<argmax>>, kAnySizes, "argmax"},
    {"onnx.ArgMin(data: array, *, axis: int = 0, keepdims: bool = true, "
     "select_last_index: bool = false) -> y: int64",
     "", bind<position<argmin>>, kAnySizes, "argmin"},
    {"onnx.CumSum(x: array, axis: size, *, exclusive: bool = false, reverse: bool = false) -> y: x",
     "", bind<running<cumsum>>, kAnySizes, "cumsum"},
    {"onnx.CumProd(x: array, axis: size, *, exclusive: bool = false, reverse: bool = false) "
     "-> y: x",
     "", bind<running<cumprod>>, kAnySizes, "cumprod"},
};

#undef ND_REDUCE
#undef ND_POSITION
#undef ND_RUNNING

}  // namespace

std::span<const Op> reduce_ops() { return kOps; }

}  // namespace nd::onnx
