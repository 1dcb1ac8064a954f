#include "primitives/reduce/scan.h"

#include "array/apply.h"
#include "array/elements.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/elementwise/logic.h"
#include "primitives/elementwise/selection.h"
#include "primitives/gradients/zero_cotangents.h"
#include "primitives/reduce/axes.h"

namespace nd {
namespace {

using kernels::Scan;

enum Saved : uint8_t { kAxis, kReverse, kExclusive };

NDArray recurrence_gradient(const Backward& b);
constexpr Primitive kRecurrence{"linear_recurrence", recurrence_gradient};

/// In float64, the state before each step of s ← factor × s + term. It gives the gradient of a
/// running product without dividing, and its own gradient too, so zeros are right at every order.
NDArray recurrence(const NDArray& factors, const NDArray& terms, int64_t axis, bool reverse) {
  const auto compute = [&](const NDArray& out) {
    kernels::linear_recurrence(packed(factors, out.dtype()).data<double>(),
                               packed(terms, out.dtype()).data<double>(),
                               layout_around(out.shape(), axis), reverse, out.data<double>());
  };
  return apply(kRecurrence, {factors, terms}, DType::kFloat64, factors.shape(), compute,
               {axis, reverse});
}

NDArray recurrence_gradient(const Backward& b) {
  const NDArray later = recurrence(b.input(), b.grad(), b.saved()[kAxis], b.saved()[kReverse] == 0);
  return b.index() == 0 ? multiply(later, b.output()) : later;
}

/// For each element, the sum of the terms of the results that it is part of.
NDArray sum_backwards(const Backward& b, const NDArray& terms) {
  return cumsum(terms, b.saved()[kAxis],
                {.exclusive = b.saved()[kExclusive] != 0, .reverse = b.saved()[kReverse] == 0});
}

/// The gradient of the step's running product, for the factors x.
NDArray through_product(const Backward& b, const NDArray& x) {
  const int64_t axis = b.saved()[kAxis];
  const bool reverse = b.saved()[kReverse] != 0;
  const NDArray earlier = cumprod(x, axis, {.exclusive = true, .reverse = reverse});
  if (b.saved()[kExclusive] != 0) return earlier * recurrence(x, b.grad(), axis, !reverse);
  return earlier * (b.grad() + recurrence(x, b.grad() * x, axis, !reverse));
}

NDArray cumprod_gradient(const Backward& b) {
  const NDArray x = astype(b.input(), DType::kFloat64);
  NDArray gradient = through_product(b, x);
  if (is_all_finite(gradient)) return gradient;
  // The factors after the last product that is used play no part.
  const NDArray uses = sum_backwards(b, logical_not(unused(b)));
  return only_where(uses, through_product(b, where(uses, x, number(1))));
}

constexpr Primitive kCumsum{"cumsum", [](const Backward& b) { return sum_backwards(b, b.grad()); }};
constexpr Primitive kCumprod{"cumprod", cumprod_gradient};

NDArray run_scan(const Primitive& primitive, Scan scan, const NDArray& x, int64_t axis,
                 ScanOptions options) {
  axis = normalize_axis(axis, x.ndim());
  const auto compute = [&](const NDArray& out) {
    const DType dtype = widen_half(out.dtype());
    const NDArray totals = dtype == out.dtype() ? out : NDArray::empty(dtype, out.shape());
    kernels::scan_axis(scan, dtype, packed(x, dtype).data(), layout_around(x.shape(), axis),
                       options, totals.data());
    if (dtype != out.dtype()) write_elements(totals, out);
  };
  return apply(primitive, {x}, accumulator_for(x.dtype()), x.shape(), compute,
               {axis, options.reverse, options.exclusive});
}

}  // namespace

NDArray cumsum(const NDArray& x, int64_t axis, ScanOptions options) {
  return run_scan(kCumsum, Scan::kSum, x, axis, options);
}

NDArray cumprod(const NDArray& x, int64_t axis, ScanOptions options) {
  return run_scan(kCumprod, Scan::kProduct, x, axis, options);
}

NDArray differences(const NDArray& x, size_t axis) {
  const auto [later, earlier] = Neighbours(x, axis);
  return x.dtype() == DType::kBool ? not_equal(later, earlier) : later - earlier;
}

}  // namespace nd
