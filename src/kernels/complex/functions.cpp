#include "kernels/complex/functions.h"

#include <bit>
#include <cmath>
#include <numbers>

#include "kernels/math/elementary.h"

namespace nd::kernels::complex {
namespace {

using std::numbers::ln2, std::numbers::pi;

/// Squares of smaller parts do not overflow, and 1 is nothing beside larger ones.
constexpr double kHuge = 1e150;

__extension__ using Builtin = _Complex double;

Builtin to_builtin(Complex z) { return __builtin_bit_cast(Builtin, z); }
Complex from_builtin(Builtin z) { return __builtin_bit_cast(Complex, z); }

/// The module holds these loops anyway, which spares it the C library's functions.
[[gnu::noinline]] double by_loop(const Loops& loops, double a, double b = 0) {
  const void* inputs[] = {&a, &b};
  double result = 0;
  loops[DType::kFloat64](inputs, &result, 1);
  return result;
}

double arctangent(double y, double x) { return by_loop(kAtan2, y, x); }

bool is_huge(Complex z) { return std::fabs(z[0]) > kHuge || std::fabs(z[1]) > kHuge; }

[[gnu::noinline]] double log_magnitude(Complex z) {
  const double a = std::fabs(z[0]);
  const double b = std::fabs(z[1]);
  const double squared = a * a + b * b;
  if (squared > 0.5 && squared < 2) {
    const double larger = std::fmax(a, b);
    const double smaller = std::fmin(a, b);
    return std::log1p((larger - 1) * (larger + 1) + smaller * smaller) / 2;
  }
  const double doublings = is_huge(z) ? -1 : squared < 1 / kHuge ? 60 : 0;
  const double scale = doublings < 0 ? 0.5 : doublings > 0 ? 0x1p60 : 1;
  return std::log(std::hypot(a * scale, b * scale)) - doublings * ln2;
}

/// Kahan's formulas, from "Branch Cuts for Complex Elementary Functions". The imaginary part is
/// that of the arcsine, and the negative of the arccosine's.
[[gnu::noinline]] Complex inverse_sine(Complex z, bool is_cosine) {
  const double x = z[0];
  const double y = z[1];
  if (x == 0 && std::isnan(y)) return Complex{is_cosine ? pi / 2 : x, y};
  if (is_huge(z)) {
    return Complex{is_cosine ? arctangent(std::fabs(y), x) : arctangent(x, std::fabs(y)),
                   std::copysign(log_magnitude(z) + ln2, y)};
  }
  const Complex below = sqrt(Complex{1 - x, -y});
  const Complex above = sqrt(Complex{1 + x, y});
  return Complex{is_cosine ? 2 * arctangent(below[0], above[0])
                           : arctangent(x, below[0] * above[0] - below[1] * above[1]),
                 by_loop(kAsinh, below[0] * above[1] - below[1] * above[0])};
}

}  // namespace

Complex exp(Complex z) { return from_builtin(__builtin_cexp(to_builtin(z))); }
Complex exp2(Complex z) { return exp(z * ln2); }
Complex sinh(Complex z) { return from_builtin(__builtin_csinh(to_builtin(z))); }
Complex cosh(Complex z) { return from_builtin(__builtin_ccosh(to_builtin(z))); }
Complex tanh(Complex z) { return from_builtin(__builtin_ctanh(to_builtin(z))); }

[[gnu::noinline]] Complex sqrt(Complex z) {
  // The C library's halving would round a subnormal number away.
  const bool is_tiny = std::fabs(z[0]) + std::fabs(z[1]) < 1 / kHuge;
  return from_builtin(__builtin_csqrt(to_builtin(z * (is_tiny ? 0x1p120 : 1)))) *
         (is_tiny ? 0x1p-60 : 1);
}

Complex expm1(Complex z) {
  const Complex y = exp(z);
  if (!(std::fabs(z[0]) < 1)) return Complex{y[0] - 1, y[1]};
  const double sine = std::sin(z[1] / 2);
  return Complex{std::expm1(z[0]) * std::cos(z[1]) - 2 * sine * sine, y[1]};
}

[[gnu::noinline]] Complex log(Complex z) {
  return Complex{log_magnitude(z), arctangent(z[1], z[0])};
}

Complex log1p(Complex z) {
  Complex y = log(Complex{z[0] + 1, z[1]});
  if (std::fabs(z[0]) + std::fabs(z[1]) < 0.5)
    y[0] = std::log1p(z[0] * (2 + z[0]) + z[1] * z[1]) / 2;
  return y;
}

// Small whole exponents multiply, so that i² is exactly -1.
Complex pow(Complex base, Complex exponent) {
  constexpr double kMaxWhole = 100;
  const double n = exponent[0];
  if (n == 0 && exponent[1] == 0) return Complex{1, 0};
  if (base[0] == 0 && base[1] == 0) return n > 0 ? Complex{0, 0} : Complex{NAN, NAN};
  if (exponent[1] != 0 || n != std::trunc(n) || std::fabs(n) >= kMaxWhole) {
    return exp(times(log(base), exponent));
  }
  const auto count = static_cast<unsigned>(std::fabs(n));
  Complex power = base;
#pragma clang loop unroll(disable)
  for (unsigned bit = std::bit_floor(count) / 2; bit != 0; bit /= 2) {
    power = times(power, power);
    if ((count & bit) != 0) power = times(power, base);
  }
  return n < 0 ? quotient(Complex{1, 0}, power) : power;
}

Complex asin(Complex z) { return inverse_sine(z, false); }
Complex acos(Complex z) { return conjugate(inverse_sine(z, true)); }

Complex acosh(Complex z) {
  const Complex y = inverse_sine(z, true);
  return Complex{std::fabs(y[1]), std::copysign(y[0], z[1])};
}

Complex atanh(Complex z) {
  const double x = std::fabs(z[0]);
  const double y = z[1];
  if (x == 0 && std::isnan(y)) return z;
  if (is_huge(z)) {
    const double re = std::isinf(x) || std::isinf(y) ? 0 : quotient(Complex{0.5, 0}, z * 0.5)[0];
    return Complex{std::copysign(re, z[0]), std::isnan(y) ? y : std::copysign(pi / 2, y)};
  }
  const double re = x == 1 && std::fabs(y) < 1 / kHuge
                        ? (ln2 - std::log(std::fabs(y))) / 2
                        : std::log1p(4 * x / ((1 - x) * (1 - x) + y * y)) / 4;
  return Complex{std::copysign(re, z[0]), arctangent(2 * y, (1 - x) * (1 + x) - y * y) / 2};
}

}  // namespace nd::kernels::complex
