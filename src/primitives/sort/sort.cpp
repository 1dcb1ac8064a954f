#include "primitives/sort/sort.h"

#include "array/apply.h"
#include "array/elements.h"
#include "array/promotion.h"
#include "core/error.h"
#include "kernels/sort/search.h"
#include "kernels/sort/sort.h"
#include "primitives/batch.h"
#include "primitives/convert.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/elementwise/selection.h"
#include "primitives/index/gather.h"
#include "primitives/reduce/axes.h"
#include "primitives/shape/views.h"

namespace nd {
namespace {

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

struct Sort {
  static constexpr Traits traits{.name = "sort", .batching = Batching::kLeading};
  Order order;

  Type infer(ArraySpan inputs) const { return type_of(inputs[0]); }
  void eval(ArraySpan inputs, const NDArray& out) const {
    const NDArray values = keyed(inputs[0]);
    const bool direct = values.dtype() == out.dtype();
    const NDArray sorted = direct ? out : NDArray::empty(values.dtype(), out.shape());
    kernels::sort_rows(rows_of(values), order, sorted.data());
    if (!direct) write_elements(sorted, out);
  }
  NDArray vjp(const Backward& b) const {
    const Shape& shape = b.input().shape();
    return scatter_add(shape, select_along_axis(shape, argsort(b.input(), -1, order), -1),
                       b.grad());
  }
  Dims attributes() const { return integers_of(order.descending, order.nan_first); }
};

struct Argsort {
  static constexpr Traits traits{.name = "argsort", .batching = Batching::kLeading};
  Order order;
  int64_t count;

  Type infer(ArraySpan inputs) const {
    return {DType::kInt32, inputs[0].shape().first(inputs[0].ndim() - 1) + Shape{count}};
  }
  void eval(ArraySpan inputs, const NDArray& out) const {
    kernels::first_indices(rows_of(keyed(inputs[0])), order, count, out.data<int32_t>());
  }
  Dims attributes() const { return integers_of(order.descending, order.nan_first); }
};

/// The inputs are the sorted vector and the values, which are compared in the dtype.
struct Search {
  static constexpr Traits traits{"searchsorted"};
  DType dtype;
  bool after_ties;

  Type infer(ArraySpan inputs) const { return {DType::kInt32, inputs[1].shape()}; }
  void eval(ArraySpan inputs, const NDArray& out) const {
    if (inputs[0].size() == 0) return write_elements(scalar(0, out.dtype()), out);
    kernels::search_sorted(inputs[0].strided(), inputs[1].strided(), dtype, after_ties,
                           out.data<int32_t>());
  }
  NDArray batch(const Batch& batch) const {
    return batch.varies(0) ? NDArray() : apply(*this, {batch.input(0), batch.input(1)});
  }
  Dims attributes() const { return integers_of(dtype, after_ties); }
};

}  // namespace

NDArray sort(const NDArray& x, int64_t axis, Order order) {
  return swap_with_last(apply(Sort{order}, {swap_with_last(x, axis)}), axis);
}

NDArray argsort(const NDArray& x, int64_t axis, Order order) {
  return argsort_first(x, x.shape()[normalize_axis(axis, x.ndim())], axis, order);
}

NDArray argsort_first(const NDArray& x, int64_t k, int64_t axis, Order order) {
  const NDArray rows = swap_with_last(x, axis);
  require_int32_count(rows.dim(-1));
  return swap_with_last(apply(Argsort{order, k}, {rows}), axis);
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
  return apply(Search{dtype, after_ties}, {sorted, adapts ? adapt(values, dtype) : values});
}

}  // namespace nd
