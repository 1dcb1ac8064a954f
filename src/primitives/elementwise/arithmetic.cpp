#include "primitives/elementwise/arithmetic.h"

#include "array/elements.h"
#include "kernels/elementwise/arithmetic.h"
#include "primitives/complex.h"
#include "primitives/convert.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/elementwise/exponential.h"
#include "primitives/elementwise/function.h"
#include "primitives/elementwise/selection.h"
#include "primitives/gradients/kinks.h"

namespace nd {
namespace {

constexpr Elementwise kAdd{"add", kernels::kAdd, as_promoted,
                           [](const Backward& b) { return b.grad(); }, Coupling::kNone};

constexpr Elementwise kSubtract{
    "subtract", kernels::kSubtract, refuse_bool,
    [](const Backward& b) { return b.index() == 0 ? b.grad() : -b.grad(); }, Coupling::kNone};

constexpr Elementwise kMultiply{"multiply", kernels::kMultiply, as_promoted,
                                [](const Backward& b) { return b.grad() * b.input(1 - b.index()); },
                                Coupling::kProduct};

constexpr Elementwise kDivide{
    "divide", kernels::kDivide, integers_as_float64, [](const Backward& b) {
      return b.index() == 0 ? b.grad() / b.input(1) : -b.grad() * (b.output() / b.input(1));
    }};

constexpr Elementwise kNegative{"negative", kernels::kNegative, refuse_bool,
                                [](const Backward& b) { return -b.grad(); }, Coupling::kNone};

constexpr Elementwise kSquare{"square", kernels::kSquare, bool_as_int8,
                              [](const Backward& b) { return b.grad() * b.input() * 2; }};

constexpr Elementwise kAbs{
    "abs", kernels::kAbs, as_promoted,
    [](const Backward& b) { return across_corners(b, b.grad() * sign(b.input())); },
    Coupling::kNone};

constexpr Elementwise kSign{"sign", kernels::kSign, refuse_bool};

constexpr Elementwise kCopysign{
    "copysign", kernels::kCopysign, float_for,
    [](const Backward& b) {
      return b.index() == 0 ? across_corners(b, b.grad() * sign(b.input(0)) * sign(b.output()))
                            : NDArray();
    },
    Coupling::kNone};

}  // namespace

NDArray add(const NDArray& a, const NDArray& b) { return kAdd(a, b); }
NDArray subtract(const NDArray& a, const NDArray& b) { return kSubtract(a, b); }
NDArray multiply(const NDArray& a, const NDArray& b) { return kMultiply(a, b); }
NDArray divide(const NDArray& a, const NDArray& b) { return kDivide(a, b); }
NDArray negative(const NDArray& x) { return kNegative(x); }
NDArray square(const NDArray& x) { return kSquare(x); }
NDArray abs(const NDArray& x) {
  if (is_complex(x.dtype())) return hypot(real(x), imag(x));
  return is_unsigned_integer(x.dtype()) ? astype(x, x.dtype()) : kAbs(x);
}
NDArray sign(const NDArray& x) {
  if (!is_complex(x.dtype())) return kSign(x);
  // The direction of an infinite number is that of its infinite parts.
  const NDArray parts = view_as_real(x);
  const NDArray z = where(isinf(x), view_as_complex(only_where(isinf(parts), sign(parts))), x);
  return only_where(z, z / abs(where(z, z, number(1))));
}
NDArray copysign(const NDArray& magnitude, const NDArray& sign) {
  return kCopysign(magnitude, sign);
}

NDArray operator+(const NDArray& a, double b) { return a + number(b); }
NDArray operator-(const NDArray& a, double b) { return a - number(b); }
NDArray operator*(const NDArray& a, double b) { return a * number(b); }
NDArray operator/(const NDArray& a, double b) { return a / number(b); }
NDArray operator-(double a, const NDArray& b) { return number(a) - b; }
NDArray operator/(double a, const NDArray& b) { return number(a) / b; }

}  // namespace nd
