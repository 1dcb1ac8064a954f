#include "primitives/reduce/reduce.h"

#include <cmath>

#include "array/apply.h"
#include "array/elements.h"
#include "array/promotion.h"
#include "core/error.h"
#include "ops/families.h"
#include "ops/overflow.h"
#include "primitives/convert.h"
#include "primitives/reduce/scan.h"
#include "primitives/shape/join.h"
#include "primitives/shape/views.h"

namespace nd {
namespace {

NDArray sum_op(const NDArray& x, const Axes& axes, std::optional<DType> given, bool keepdims) {
  const DType dtype = given.value_or(total_for(x.dtype()));
  return sum_in(dtype, promote(x.dtype(), dtype) == dtype ? x : astype(x, dtype), axes, keepdims);
}

NDArray prod_op(const NDArray& x, const Axes& axes, std::optional<DType> dtype, bool keepdims) {
  if (!dtype) return prod(x, axes, keepdims);
  return astype(prod(astype(x, *dtype), axes, keepdims), *dtype);
}

NDArray count_nonzero(const NDArray& x, const Axes& axes, bool keepdims) {
  require_int32_count(Reduction(x.shape(), axes).count);
  return sum_in(DType::kInt32, astype(x, DType::kBool), axes, keepdims);
}

template <auto kScan, DType (*kDefault)(DType)>
NDArray scan_op(const NDArray& x, std::optional<int64_t> axis, std::optional<DType> dtype,
                bool exclusive, bool reverse) {
  const NDArray terms = astype(axis ? x : reshape(x, {-1}), dtype.value_or(x.dtype()));
  const NDArray totals = kScan(terms, axis.value_or(0), {exclusive, reverse});
  return astype(totals, dtype.value_or(kDefault(x.dtype())));
}

/// One slice of the value across the axis, if it is a scalar.
NDArray as_border(const NDArray& value, Shape shape, size_t axis, DType dtype) {
  shape[axis] = 1;
  return value.ndim() == 0 ? filled(shape, adapt(value, dtype), dtype) : value;
}

NDArray with_borders(const NDArray& x, int64_t axis, const NDArray& before, const NDArray& after) {
  if (!before && !after) return x;
  const size_t along = normalize_axis(axis, x.ndim());
  const DType dtype = result_dtype({x, before, after});
  Arrays parts;
  for (const NDArray* part : {&before, &x, &after}) {
    if (*part) parts.push_back(as_border(*part, x.shape(), along, dtype));
  }
  return concat(parts, axis);
}

/// The array API standard's scans.
template <auto kScan, int kInitial>
NDArray cumulative(const NDArray& x, std::optional<int64_t> axis, std::optional<DType> dtype,
                   bool include_initial) {
  if (!axis && x.ndim() > 1) fail(ErrorCode::kArgument, "expected an axis for shape ", x.shape());
  const NDArray totals = kScan(with_leading_axes(x, 1), axis, dtype, false, false);
  return with_borders(totals, axis.value_or(0),
                      include_initial ? scalar(kInitial, totals.dtype()) : NDArray(), {});
}

NDArray diff(const NDArray& given, int64_t n, int64_t axis, const NDArray& prepend,
             const NDArray& append) {
  // As in NumPy, n = 0 adds no borders.
  NDArray x = n == 0 ? astype(given, result_dtype({given, prepend, append}))
                     : with_borders(given, axis, prepend, append);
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

/// Each further difference can double the largest.
bool differences_fit(const IntegerCall& call) {
  if (call.operands.size() > 1) return false;
  const Interval range = range_of(call.operands[0]);
  const auto n = static_cast<double>(call.arguments.integer(1));
  const double largest = (range.highest - range.lowest) * std::exp2(n - 1);
  // The ends of a range of 64-bit integers are rounded, so their distance is trusted only near 0.
  return holds(call.dtype, {-largest, largest}) && range.lowest > -0x1p53 && range.highest < 0x1p53;
}

constexpr OverflowRule kDifferences{differences_fit, agrees_with_estimate};

constexpr Op kOps[] = {
    {"sum(x: array, axis: ints?, *, dtype: dtype?, keepdims: bool = false, overflow) "
     "-> y: dtype | total(x)",
     "The pairwise sum over the axes, or over all.", bind_checked<sum_op, kSums>,
     kMethod | kComplex, "reduce_sum"},
    {"prod(x: array, axis: ints?, *, dtype: dtype?, keepdims: bool = false, overflow) "
     "-> y: dtype | accumulate(x)",
     "The product over the axes, or over all.", bind_checked<prod_op, kProducts>,
     kMethod | kComplex, "reduce_prod"},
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
     "Whether any element over the axes is not zero.", bind<any>, kMethod | kPredicate | kComplex},
    {"all(x: array, axis: ints?, *, keepdims: bool = false) -> y: bool",
     "Whether no element over the axes is zero.", bind<all>, kMethod | kPredicate | kComplex},
    {"countNonzero(x: array, axis: ints?, *, keepdims: bool = false) -> count: int32",
     "How many elements over the axes are not zero.", bind<count_nonzero>, kComplex},
    {"cumsum(x: array, axis: int?, *, dtype: dtype?, exclusive: bool = false, "
     "reverse: bool = false, overflow) -> y: dtype | total(x)",
     "Running sums along the axis, or of x flattened. With exclusive, each leaves out its own "
     "element; with reverse, they run from the end.",
     bind_checked<scan_op<cumsum, total_for>, kSums>, kMethod | kComplex},
    {"cumprod(x: array, axis: int?, *, dtype: dtype?, exclusive: bool = false, "
     "reverse: bool = false, overflow) -> y: dtype | accumulate(x)",
     "Running products, with the options of cumsum.",
     bind_checked<scan_op<cumprod, accumulator_for>, kProducts>, kMethod | kComplex},
    {"cumulativeSum(x: array, axis: int?, *, dtype: dtype?, includeInitial: bool = false, "
     "overflow) -> y: dtype | total(x)",
     "Running sums along the axis, which only a vector may lack. With includeInitial, 0 comes "
     "first.",
     bind_checked<cumulative<scan_op<cumsum, total_for>, 0>, kSums>, kComplex},
    {"cumulativeProd(x: array, axis: int?, *, dtype: dtype?, includeInitial: bool = false, "
     "overflow) -> y: dtype | accumulate(x)",
     "Running products, with the options of cumulativeSum.",
     bind_checked<cumulative<scan_op<cumprod, accumulator_for>, 1>, kProducts>, kComplex},
    {"diff(x: array, n: int = 1, axis: int = -1, *, prepend: array?, append: array?, overflow) "
     "-> y: promote(x, prepend, append)",
     "The differences of neighbours along the axis, taken n times, after adding values before and "
     "after x.",
     bind_checked<diff, kDifferences>, kComplex},
};

}  // namespace

std::span<const Op> reduce_ops() { return kOps; }

}  // namespace nd
