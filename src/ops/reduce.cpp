#include "primitives/reduce/reduce.h"

#include "array/apply.h"
#include "core/error.h"
#include "ops/families.h"
#include "primitives/convert.h"
#include "primitives/reduce/scan.h"
#include "primitives/shape/views.h"

namespace nd {
namespace {

NDArray sum_op(const NDArray& x, const Axes& axes, std::optional<DType> dtype, bool keepdims) {
  if (!dtype) return sum(x, axes, keepdims);
  return sum_in(*dtype, promote(x.dtype(), *dtype) == *dtype ? x : astype(x, *dtype), axes,
                keepdims);
}

NDArray prod_op(const NDArray& x, const Axes& axes, std::optional<DType> dtype, bool keepdims) {
  if (!dtype) return prod(x, axes, keepdims);
  return astype(prod(astype(x, *dtype), axes, keepdims), *dtype);
}

NDArray count_nonzero(const NDArray& x, const Axes& axes, bool keepdims) {
  require_int32_count(Reduction(x.shape(), axes).count);
  return sum_in(DType::kInt32, astype(x, DType::kBool), axes, keepdims);
}

template <auto kScan>
NDArray scan_op(const NDArray& x, std::optional<int64_t> axis, std::optional<DType> dtype,
                bool exclusive, bool reverse) {
  const NDArray terms = astype(axis ? x : reshape(x, {-1}), dtype.value_or(x.dtype()));
  const NDArray totals = kScan(terms, axis.value_or(0), {exclusive, reverse});
  return astype(totals, dtype.value_or(totals.dtype()));
}

NDArray diff(const NDArray& x, int64_t n, int64_t axis) {
  if (n < 0) fail(ErrorCode::kArgument, "expected n to be 0 or more, got ", n);
  const size_t along = normalize_axis(axis, x.ndim());
  if (x.shape()[along] == kUnknown) return x;
  if (n >= x.shape()[along] || x.size() == 0 || inferring()) {
    return narrow(x, along, 0, std::max<int64_t>(x.shape()[along] - n, 0));
  }
  NDArray result = x;
  for (int64_t i = 0; i < n; ++i) result = differences(result, along);
  return result;
}

constexpr Op kOps[] = {
    {"sum(x: array, axis: ints?, *, dtype: dtype?, keepdims: bool = false) "
     "-> y: dtype | accumulate(x)",
     "The pairwise sum over the axes, or over all.", bind<sum_op>, kMethod, "reduce_sum"},
    {"prod(x: array, axis: ints?, *, dtype: dtype?, keepdims: bool = false) "
     "-> y: dtype | accumulate(x)",
     "The product over the axes, or over all.", bind<prod_op>, kMethod, "reduce_prod"},
    {"min(x: array, axis: ints?, *, keepdims: bool = false) -> y: x",
     "The least element over the axes, or over all. NaN wins.", bind<min>, kMethod, "reduce_min"},
    {"max(x: array, axis: ints?, *, keepdims: bool = false) -> y: x",
     "The greatest element over the axes, or over all. NaN wins.", bind<max>, kMethod,
     "reduce_max"},
    {"argmin(x: array, axis: int?, *, keepdims: bool = false) -> index: int32",
     "The index of the first minimum along the axis, or in C order. NaN wins.", bind<argmin>,
     kMethod},
    {"argmax(x: array, axis: int?, *, keepdims: bool = false) -> index: int32",
     "The index of the first maximum along the axis, or in C order. NaN wins.", bind<argmax>,
     kMethod},
    {"any(x: array, axis: ints?, *, keepdims: bool = false) -> y: bool",
     "Whether any element over the axes is not zero.", bind<any>, kMethod},
    {"all(x: array, axis: ints?, *, keepdims: bool = false) -> y: bool",
     "Whether no element over the axes is zero.", bind<all>, kMethod},
    {"countNonzero(x: array, axis: ints?, *, keepdims: bool = false) -> count: int32",
     "How many elements over the axes are not zero.", bind<count_nonzero>, 0, "countNonZero"},
    {"cumsum(x: array, axis: int?, *, dtype: dtype?, exclusive: bool = false, "
     "reverse: bool = false) -> y: dtype | accumulate(x)",
     "Running sums along the axis, or of x flattened. With exclusive, each leaves out its own "
     "element; with reverse, they run from the end.",
     bind<scan_op<cumsum>>, kMethod},
    {"cumprod(x: array, axis: int?, *, dtype: dtype?, exclusive: bool = false, "
     "reverse: bool = false) -> y: dtype | accumulate(x)",
     "Running products, with the options of cumsum.", bind<scan_op<cumprod>>, kMethod},
    {"diff(x: array, n: int = 1, axis: int = -1) -> y: x",
     "The differences of neighbours along the axis, taken n times.", bind<diff>},
};

}  // namespace

std::span<const Op> reduce_ops() { return kOps; }

}  // namespace nd
