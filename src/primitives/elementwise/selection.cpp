#include "primitives/elementwise/selection.h"

#include <cmath>

#include "array/elements.h"
#include "array/promotion.h"
#include "kernels/complex/elementwise.h"
#include "kernels/elementwise/arithmetic.h"
#include "kernels/elementwise/bits.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/elementwise/function.h"
#include "primitives/elementwise/map.h"

namespace nd {
namespace {

NDArray where_gradient(const Backward& b) {
  if (b.index() == 0) return {};
  return (b.index() == 1 ? only_where : except_where)(b.input(0), b.grad());
}

NDArray extremum_gradient(const Backward& b) {
  const NDArray share = where(equal(b.input(0), b.input(1)), b.grad() * 0.5, b.grad());
  return only_where(equal(b.input(b.index()), b.output()), share);
}

/// All of it goes to the first argument that the result equals.
NDArray clip_gradient(const Backward& b) {
  NDArray gradient = b.grad();
  for (size_t i = 0; i <= b.index(); ++i) {
    gradient =
        (i == b.index() ? only_where : except_where)(equal(b.input(i), b.output()), gradient);
  }
  return gradient;
}

constexpr MapRule kWhere{"where", where_gradient};
constexpr Elementwise kMaximum{"maximum", kernels::kMaximum, as_promoted, extremum_gradient};
constexpr Elementwise kMinimum{"minimum", kernels::kMinimum, as_promoted, extremum_gradient};
constexpr Elementwise kFmax{"fmax", kernels::kFmax, as_promoted, extremum_gradient};
constexpr Elementwise kFmin{"fmin", kernels::kFmin, as_promoted, extremum_gradient};
constexpr Elementwise kClip{"clip", kernels::kClip, as_promoted, clip_gradient};

/// The dtype's own limit on that side stands for a bound that is absent, or a number beyond it.
NDArray bound_within(const NDArray& bound, DType dtype, double side) {
  const bool is_beyond = bound && bound.is_weak() && is_integer(dtype) && !fits(bound, dtype) &&
                         to_doubles(bound)[0] * side > 0;
  if (bound && !is_beyond) return bound;
  return scalar(dtype == DType::kBool ? side > 0 : side * INFINITY, dtype);
}

}  // namespace

NDArray where(const NDArray& condition, const NDArray& a, const NDArray& b) {
  const DType dtype = result_dtype({a, b});
  const kernels::Loop loop =
      dtype == DType::kComplex128
          ? kernels::choose_complex128
          : kernels::kWhere[dtype == DType::kComplex64 ? DType::kFloat64 : dtype];
  return map_elements(kWhere, {loop, {DType::kBool, dtype, dtype}, dtype},
                      {condition, adapt(a, dtype), adapt(b, dtype)}, dtype);
}

NDArray only_where(const NDArray& condition, const NDArray& x) {
  return where(condition, x, scalar(0, x.dtype()));
}

NDArray except_where(const NDArray& condition, const NDArray& x) {
  return where(condition, scalar(0, x.dtype()), x);
}

NDArray maximum(const NDArray& a, const NDArray& b) { return kMaximum(a, b); }
NDArray minimum(const NDArray& a, const NDArray& b) { return kMinimum(a, b); }
NDArray fmax(const NDArray& a, const NDArray& b) { return kFmax(a, b); }
NDArray fmin(const NDArray& a, const NDArray& b) { return kFmin(a, b); }

NDArray clip(const NDArray& x, const NDArray& low, const NDArray& high) {
  const DType dtype = result_dtype({x, low, high});
  return kClip(x, bound_within(low, dtype, -1), bound_within(high, dtype, 1));
}

}  // namespace nd
