#include "primitives/sort/sort.h"

#include "array/apply.h"
#include "array/elements.h"
#include "array/promotion.h"
#include "core/error.h"
#include "kernels/sort/search.h"
#include "kernels/sort/sort.h"
#include "primitives/convert.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/elementwise/selection.h"
#include "primitives/index/gather.h"
#include "primitives/reduce/axes.h"
#include "primitives/shape/views.h"

namespace nd {
namespace {

NDArray sort_gradient(const Backward& b) {
  const Shape& shape = b.input().shape();
  const NDArray sources = argsort(b.input(), -1, {b.saved()[0] != 0, b.saved()[1] != 0});
  return scatter_add(shape, select_along_axis(shape, sources, -1), b.grad());
}

constexpr Primitive kSort{"sort", sort_gradient};
constexpr Primitive kArgsort{"argsort", zero_gradient};
constexpr Primitive kSearch{"searchsorted", zero_gradient};

/// Puts the axis last, or back again.
NDArray swap_with_last(const NDArray& x, int64_t axis) {
  return normalize_axis(axis, x.ndim()) + 1 == x.ndim() ? x : swap_axes(x, axis, -1);
}

NDArray keyed(const NDArray& x) { return packed(x, kernels::keyed_dtype(x.dtype())); }

kernels::SortedRows rows_of(const NDArray& x) {
  return {x.data(), x.dtype(), static_cast<size_t>(x.size() / x.dim(-1)),
          static_cast<size_t>(x.dim(-1))};
}

/// For integers that would meet in float64: a value beyond the vector's dtype goes to an end.
NDArray search_other_sign(const NDArray& sorted, const NDArray& values, bool after_ties) {
  const DType dtype = accumulator_for(sorted.dtype());
  const NDArray converted = astype(values, dtype);
  const int64_t end = dtype == DType::kInt64 ? std::max<int64_t>(sorted.size(), 0) : 0;
  return where(equal(converted, values), search_sorted(sorted, converted, after_ties),
               integer_number(end));
}

}  // namespace

NDArray sort(const NDArray& x, int64_t axis, Order order) {
  const NDArray rows = swap_with_last(x, axis);
  const auto compute = [&](const NDArray& out) {
    const NDArray values = keyed(rows);
    const bool direct = values.dtype() == out.dtype();
    const NDArray sorted = direct ? out : NDArray::empty(values.dtype(), out.shape());
    kernels::sort_rows(rows_of(values), order, sorted.data());
    if (!direct) write_elements(sorted, out);
  };
  return swap_with_last(
      apply(kSort, {rows}, x.dtype(), rows.shape(), compute, {order.descending, order.nan_first}),
      axis);
}

NDArray argsort(const NDArray& x, int64_t axis, Order order) {
  return argsort_first(x, x.shape()[normalize_axis(axis, x.ndim())], axis, order);
}

NDArray argsort_first(const NDArray& x, int64_t k, int64_t axis, Order order) {
  const NDArray rows = swap_with_last(x, axis);
  require_int32_count(rows.dim(-1));
  Shape shape = rows.shape();
  shape.back() = k;
  const auto compute = [&](const NDArray& out) {
    kernels::first_indices(rows_of(keyed(rows)), order, k, out.data<int32_t>());
  };
  return swap_with_last(apply(kArgsort, {rows}, DType::kInt32, shape, compute), axis);
}

NDArray search_sorted(const NDArray& sorted, const NDArray& values, bool after_ties) {
  if (sorted.ndim() != 1) {
    fail(ErrorCode::kShape, "expected a sorted vector, got shape ", sorted.shape());
  }
  require_int32_count(sorted.size());
  DType dtype = result_dtype({sorted, values});
  const bool adapts = values.is_weak() && (is_float(dtype) || fits(values, dtype));
  if (!adapts) dtype = promote(sorted.dtype(), values.dtype());
  if (is_float(dtype) && is_integer(sorted.dtype()) && is_integer(values.dtype())) {
    return search_other_sign(sorted, values, after_ties);
  }
  const auto compute = [&](const NDArray& out) {
    if (sorted.size() == 0) return write_elements(scalar(0, out.dtype()), out);
    kernels::search_sorted(sorted.strided(), (adapts ? adapt(values, dtype) : values).strided(),
                           dtype, after_ties, out.data<int32_t>());
  };
  return apply(kSearch, {sorted, values}, DType::kInt32, values.shape(), compute);
}

}  // namespace nd
