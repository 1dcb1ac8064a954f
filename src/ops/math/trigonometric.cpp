#include "primitives/elementwise/trigonometric.h"

#include <numbers>

#include "ops/families.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"

namespace nd {
namespace {

/// A 16-bit float could not hold the factor well.
NDArray scaled(const NDArray& x, double factor) {
  const DType dtype = float_for(x.dtype());
  return astype(astype(x, widen_half(dtype)) * factor, dtype);
}

NDArray deg2rad(const NDArray& x) { return scaled(x, std::numbers::pi / 180); }
NDArray rad2deg(const NDArray& x) { return scaled(x, 180 / std::numbers::pi); }

constexpr Op kOps[] = {
    {"sin(x: array) -> y: float(x)", "The sine of radians.", bind<sin>,
     kMethod | kDirectOut | kComplex},
    {"cos(x: array) -> y: float(x)", "The cosine of radians.", bind<cos>,
     kMethod | kDirectOut | kComplex},
    {"tan(x: array) -> y: float(x)", "The tangent of radians.", bind<tan>, kDirectOut | kComplex},
    {"arcsin(x: array) -> y: float(x)", "The inverse sine, in [−π/2, π/2].", bind<asin>,
     kDirectOut | kComplex},
    {"asin(x: array) -> y: float(x)", "Another name for `arcsin`.", bind<asin>,
     kDirectOut | kComplex},
    {"arccos(x: array) -> y: float(x)", "The inverse cosine, in [0, π].", bind<acos>,
     kDirectOut | kComplex},
    {"acos(x: array) -> y: float(x)", "Another name for `arccos`.", bind<acos>,
     kDirectOut | kComplex},
    {"arctan(x: array) -> y: float(x)", "The inverse tangent, in [−π/2, π/2].", bind<atan>,
     kDirectOut | kComplex},
    {"atan(x: array) -> y: float(x)", "Another name for `arctan`.", bind<atan>,
     kDirectOut | kComplex},
    {"arctan2(y: array, x: array) -> angle: float(y, x)",
     "The angle of the point (x, y), in [−π, π].", bind<atan2>, kDirectOut},
    {"atan2(y: array, x: array) -> angle: float(y, x)", "Another name for `arctan2`.", bind<atan2>,
     kDirectOut},
    {"sinh(x: array) -> y: float(x)", "The hyperbolic sine.", bind<sinh>, kDirectOut | kComplex},
    {"cosh(x: array) -> y: float(x)", "The hyperbolic cosine.", bind<cosh>, kDirectOut | kComplex},
    {"tanh(x: array) -> y: float(x)", "The hyperbolic tangent.", bind<tanh>,
     kMethod | kDirectOut | kComplex},
    {"arcsinh(x: array) -> y: float(x)", "The inverse hyperbolic sine.", bind<asinh>,
     kDirectOut | kComplex},
    {"asinh(x: array) -> y: float(x)", "Another name for `arcsinh`.", bind<asinh>,
     kDirectOut | kComplex},
    {"arccosh(x: array) -> y: float(x)", "The inverse hyperbolic cosine.", bind<acosh>,
     kDirectOut | kComplex},
    {"acosh(x: array) -> y: float(x)", "Another name for `arccosh`.", bind<acosh>,
     kDirectOut | kComplex},
    {"arctanh(x: array) -> y: float(x)", "The inverse hyperbolic tangent.", bind<atanh>,
     kDirectOut | kComplex},
    {"atanh(x: array) -> y: float(x)", "Another name for `arctanh`.", bind<atanh>,
     kDirectOut | kComplex},
    {"deg2rad(x: array) -> y: float(x)", "Degrees as radians.", bind<deg2rad>},
    {"radians(x: array) -> y: float(x)", "Another name for `deg2rad`.", bind<deg2rad>},
    {"rad2deg(x: array) -> y: float(x)", "Radians as degrees.", bind<rad2deg>},
    {"degrees(x: array) -> y: float(x)", "Another name for `rad2deg`.", bind<rad2deg>},
};

}  // namespace

std::span<const Op> trigonometric_ops() { return kOps; }

}  // namespace nd
