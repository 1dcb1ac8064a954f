#include "kernels/math/erfinv.h"

#include <cmath>
#include <numbers>

#include "kernels/math/constants.h"

namespace nd::kernels::math {

double erfinv(double y) {
  constexpr double kHalfRootPi = 0.5 / std::numbers::inv_sqrtpi;
  const double a = std::abs(y);
  if (!(a < 1)) return a == 1 ? y * kInfinity : kNaN;
  if (a < 0x1p-28) return y * kHalfRootPi;

  // Winitzki's approximation, good to 0.4%, solved for x without cancellation.
  constexpr double kShape = 0.147;
  const double depth = -std::log1p(-a * a);
  const double middle = 2 / (std::numbers::pi * kShape) - depth / 2;
  double x = std::sqrt(depth / kShape / (std::sqrt(middle * middle + depth / kShape) + middle));

  // Halley's method. Near 1, only erfc keeps the residual's digits.
  for (int i = 0; i < 4; ++i) {
    const double residual = a < 0.5 ? std::erf(x) - a : (1 - a) - std::erfc(x);
    const double step = residual * kHalfRootPi * std::exp(x * x);
    x -= step / (1 + x * step);
    if (std::abs(step) < 0x1p-24 * x) break;
  }
  return std::copysign(x, y);
}

}  // namespace nd::kernels::math
