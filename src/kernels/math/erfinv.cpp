#include "kernels/math/erfinv.h"

#include <cmath>
#include <numbers>

#include "kernels/math/constants.h"

namespace nd::kernels::math {
namespace {

constexpr double kHalfRootPi = 0.5 / std::numbers::inv_sqrtpi;

}  // namespace

double erfinv(double y) {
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

double ndtri(double p) {
  const double tail = p < 0.5 ? p : 1 - p;
  if (!(tail > 0 && tail < 0.05)) return tail < 0 ? kNaN : std::numbers::sqrt2 * erfinv(2 * p - 1);

  // Newton's method on log(erfc(x)), which is nearly -x².
  const double depth = -std::log(2 * tail);
  double x = std::sqrt(depth - 0.5 * std::log(std::numbers::pi * depth));
  for (int i = 0; i < 6; ++i) {
    // exp(x²)·erfc(x), by its asymptotic series where the factors would leave the range.
    const double t = 0.5 / (x * x);
    const double scaled =
        x < 26 ? std::erfc(x) * std::exp(x * x)
               : (1 - t * (1 - 3 * t * (1 - 5 * t * (1 - 7 * t)))) / (2 * kHalfRootPi * x);
    const double step = (std::log(scaled) + (depth - x * x)) * scaled * kHalfRootPi;
    x += step;
    if (std::abs(step) < 0x1p-27 * x) break;
  }
  return std::copysign(std::numbers::sqrt2 * x, p - 0.5);
}

}  // namespace nd::kernels::math
