#include "primitives/reduce/scan.h"

#include "array/apply.h"
#include "array/elements.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/comparison.h"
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

NDArray run_backwards(const Backward& b, const NDArray& terms) {
  return recurrence(b.input(), terms, b.saved()[kAxis], b.saved()[kReverse] == 0);
}

NDArray recurrence_gradient(const Backward& b) {
  const NDArray later = run_backwards(b, b.grad());
  return b.index() == 0 ? multiply(later, b.output()) : later;
}

NDArray cumsum_gradient(const Backward& b) {
  return cumsum(b.grad(), b.saved()[kAxis],
                {.exclusive = b.saved()[kExclusive] != 0, .reverse = b.saved()[kReverse] == 0});
}

NDArray cumprod_gradient(const Backward& b) {
  const NDArray x = astype(b.input(), DType::kFloat64);
  const NDArray earlier =
      cumprod(x, b.saved()[kAxis], {.exclusive = true, .reverse = b.saved()[kReverse] != 0});
  if (b.saved()[kExclusive] != 0) return multiply(earlier, run_backwards(b, b.grad()));
  return multiply(earlier, add(b.grad(), run_backwards(b, multiply(b.grad(), x))));
}

constexpr Primitive kCumsum{"cumsum", cumsum_gradient};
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
