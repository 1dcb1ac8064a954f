#include "primitives/reduce/scan.h"

#include "array/apply.h"
#include "array/elements.h"
#include "primitives/batch.h"
#include "primitives/complex.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/elementwise/logic.h"
#include "primitives/elementwise/selection.h"
#include "primitives/gradients/pass.h"
#include "primitives/gradients/zero_cotangents.h"
#include "primitives/reduce/axes.h"
#include "primitives/shape/join.h"
#include "primitives/shape/views.h"

namespace nd {
namespace {

using kernels::Scan;

/// In float64, the state before each step of s ← factor × s + term. It gives the gradient of a
/// running product without dividing, and its own gradient too, so zeros are right at every order.
struct Recurrence {
  static constexpr Traits traits{"linear_recurrence"};
  int64_t axis;
  bool reverse;

  Type infer(ArraySpan inputs) const { return {DType::kFloat64, inputs[0].shape()}; }
  void eval(ArraySpan inputs, const NDArray& out) const {
    kernels::linear_recurrence(packed(inputs[0], out.dtype()).data<double>(),
                               packed(inputs[1], out.dtype()).data<double>(),
                               layout_around(out.shape(), axis), reverse, out.data<double>());
  }
  NDArray vjp(const Backward& b) const {
    const NDArray later = apply(Recurrence{axis, !reverse}, {b.input(), b.grad()});
    return b.index() == 0 ? multiply(later, b.output()) : later;
  }
  NDArray batch(const Batch& batch) const {
    return nd::apply(Recurrence{axis + 1, reverse}, batch.all_full());
  }
};

struct Accumulate {
  static constexpr Traits traits{"cumsum or cumprod"};
  Scan scan;
  int64_t axis;
  ScanOptions options;

  Type infer(ArraySpan inputs) const {
    return {accumulator_for(inputs[0].dtype()), inputs[0].shape()};
  }
  void eval(ArraySpan inputs, const NDArray& out) const {
    const DType dtype = widen_half(out.dtype());
    const NDArray totals = dtype == out.dtype() ? out : NDArray::empty(dtype, out.shape());
    kernels::scan_axis(scan, dtype, packed(inputs[0], dtype).data(),
                       layout_around(out.shape(), axis), options, totals.data());
    if (dtype != out.dtype()) write_elements(totals, out);
  }
  NDArray vjp(const Backward& b) const {
    if (scan == Scan::kSum) return sum_backwards(b.grad());
    const NDArray x = astype(b.input(), DType::kFloat64);
    NDArray gradient = through_product(b.grad(), x);
    if (b.pass().is_linear() || is_known_finite(gradient)) return gradient;
    // The factors after the last product that is used play no part.
    const NDArray uses = sum_backwards(logical_not(unused(b)));
    return only_where(uses, through_product(b.grad(), where(uses, x, number(1))));
  }
  NDArray batch(const Batch& batch) const {
    return apply(Accumulate{scan, axis + 1, options}, {batch.input()});
  }

  /// For each element, the sum of the terms of the results that it is part of.
  NDArray sum_backwards(const NDArray& terms) const {
    return cumsum(terms, axis, {.exclusive = options.exclusive, .reverse = !options.reverse});
  }

  /// The gradient of the running product, for the factors x.
  NDArray through_product(const NDArray& gradient, const NDArray& x) const {
    const NDArray earlier = cumprod(x, axis, {.exclusive = true, .reverse = options.reverse});
    const Recurrence later{axis, !options.reverse};
    if (options.exclusive) return earlier * apply(later, {x, gradient});
    return earlier * (gradient + apply(later, {x, gradient * x}));
  }
  Dims attributes() const { return integers_of(scan, axis, options.exclusive, options.reverse); }
};

/// Each round doubles the number of factors behind an element.
NDArray complex_products(const NDArray& z, int64_t axis, ScanOptions options) {
  if (inferring() || z.size() == 0) return z;
  const Dims reversed = options.reverse ? Dims{axis} : Dims();
  const int64_t length = z.dim(axis);
  NDArray y = flip(z, reversed);
  if (options.exclusive) {
    y = concat(
        {filled(narrow(y, axis, 0, 1).shape(), 1.0, y.dtype()), narrow(y, axis, 0, length - 1)},
        axis);
  }
  for (int64_t done = 1; done < length; done *= 2) {
    const Arrays parts = split_into(y, axis, {done, length - done});
    y = concat({parts[0], narrow(y, axis, 0, length - done) * parts[1]}, axis);
  }
  return flip(y, reversed);
}

NDArray accumulate(Scan scan, const NDArray& x, int64_t given_axis, ScanOptions options) {
  const auto axis = static_cast<int64_t>(normalize_axis(given_axis, x.ndim()));
  if (!is_complex(x.dtype())) return apply(Accumulate{scan, axis, options}, {x});
  return scan == Scan::kSum ? view_as_complex(accumulate(scan, view_as_real(x), axis, options))
                            : complex_products(x, axis, options);
}

}  // namespace

NDArray cumsum(const NDArray& x, int64_t axis, ScanOptions options) {
  return accumulate(Scan::kSum, x, axis, options);
}

NDArray cumprod(const NDArray& x, int64_t axis, ScanOptions options) {
  return accumulate(Scan::kProduct, x, axis, options);
}

NDArray differences(const NDArray& x, size_t axis) {
  const auto [later, earlier] = Neighbours(x, axis);
  return x.dtype() == DType::kBool ? not_equal(later, earlier) : later - earlier;
}

}  // namespace nd
