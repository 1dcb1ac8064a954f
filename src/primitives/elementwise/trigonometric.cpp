#include "primitives/elementwise/trigonometric.h"

#include "array/elements.h"
#include "kernels/math/elementary.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/exponential.h"
#include "primitives/elementwise/function.h"

namespace nd {
namespace {

/// Factored, which keeps its digits near ±1.
NDArray one_minus_square(const NDArray& x) { return (1 - x) * (x + 1); }

constexpr Elementwise kSin{"sin", kernels::kSin, float_for,
                           [](const Backward& b) { return b.grad() * cos(b.input()); }};

constexpr Elementwise kCos{"cos", kernels::kCos, float_for,
                           [](const Backward& b) { return -b.grad() * sin(b.input()); }};

constexpr Elementwise kTan{"tan", kernels::kTan, float_for,
                           [](const Backward& b) { return b.grad() * (square(b.output()) + 1); }};

constexpr Elementwise kAsin{"asin", kernels::kAsin, float_for, [](const Backward& b) {
                              return b.grad() / sqrt(one_minus_square(b.input()));
                            }};

constexpr Elementwise kAcos{"acos", kernels::kAcos, float_for, [](const Backward& b) {
                              return -b.grad() / sqrt(one_minus_square(b.input()));
                            }};

constexpr Elementwise kAtan{"atan", kernels::kAtan, float_for,
                            [](const Backward& b) { return b.grad() / (square(b.input()) + 1); }};

NDArray atan2_gradient(const Backward& b) {
  const NDArray radius = hypot(b.input(0), b.input(1));
  const NDArray gradient = b.grad() * (b.input(1 - b.index()) / radius) / radius;
  return b.index() == 0 ? gradient : -gradient;
}

constexpr Elementwise kAtan2{"atan2", kernels::kAtan2, float_for, atan2_gradient};

constexpr Elementwise kSinh{"sinh", kernels::kSinh, float_for,
                            [](const Backward& b) { return b.grad() * cosh(b.input()); }};

constexpr Elementwise kCosh{"cosh", kernels::kCosh, float_for,
                            [](const Backward& b) { return b.grad() * sinh(b.input()); }};

constexpr Elementwise kTanhSlope{
    "tanh_slope", kernels::kTanhSlope, float_for,
    [](const Backward& b) { return b.grad() * b.output() * tanh(b.input()) * -2; }};

constexpr Elementwise kTanh{"tanh", kernels::kTanh, float_for,
                            [](const Backward& b) { return b.grad() * kTanhSlope(b.input()); }};

constexpr Elementwise kAsinh{
    "asinh", kernels::kAsinh, float_for, [](const Backward& b) {
      const NDArray& x = b.input();
      return b.grad() / (is_complex(x.dtype()) ? sqrt(square(x) + 1) : hypot(x, number(1)));
    }};

constexpr Elementwise kAcosh{"acosh", kernels::kAcosh, float_for, [](const Backward& b) {
                               return b.grad() / (sqrt(b.input() - 1) * sqrt(b.input() + 1));
                             }};

constexpr Elementwise kAtanh{"atanh", kernels::kAtanh, float_for, [](const Backward& b) {
                               return b.grad() / one_minus_square(b.input());
                             }};

}  // namespace

NDArray sin(const NDArray& x) { return kSin(x); }
NDArray cos(const NDArray& x) { return kCos(x); }
NDArray tan(const NDArray& x) { return kTan(x); }
NDArray asin(const NDArray& x) { return kAsin(x); }
NDArray acos(const NDArray& x) { return kAcos(x); }
NDArray atan(const NDArray& x) { return kAtan(x); }
NDArray atan2(const NDArray& y, const NDArray& x) { return kAtan2(y, x); }

NDArray sinh(const NDArray& x) { return kSinh(x); }
NDArray cosh(const NDArray& x) { return kCosh(x); }
NDArray tanh(const NDArray& x) { return kTanh(x); }
NDArray asinh(const NDArray& x) { return kAsinh(x); }
NDArray acosh(const NDArray& x) { return kAcosh(x); }
NDArray atanh(const NDArray& x) { return kAtanh(x); }

}  // namespace nd
