#include "primitives/elementwise/special.h"

#include <numbers>

#include "array/elements.h"
#include "core/error.h"
#include "kernels/math/elementary.h"
#include "kernels/math/special.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/elementwise/exponential.h"
#include "primitives/elementwise/function.h"
#include "primitives/elementwise/logic.h"
#include "primitives/elementwise/selection.h"

namespace nd {
namespace {

constexpr double kErfSlope = 2 * std::numbers::inv_sqrtpi;

NDArray erf_gradient(const Backward& b) { return b.grad() * kErfSlope * exp(-square(b.input())); }

constexpr Elementwise kErf{"erf", kernels::kErf, integers_as_float64, erf_gradient};

constexpr Elementwise kErfc{"erfc", kernels::kErfc, integers_as_float64,
                            [](const Backward& b) { return -erf_gradient(b); }};

constexpr Elementwise kErfinv{
    "erfinv", kernels::kErfinv, integers_as_float64,
    [](const Backward& b) { return b.grad() / kErfSlope * exp(square(b.output())); }};

constexpr Elementwise kNdtri{"ndtri", kernels::kNdtri, integers_as_float64, [](const Backward& b) {
                               return b.grad() * (2 * std::numbers::sqrt2 / kErfSlope) *
                                      exp(square(b.output()) * 0.5);
                             }};

constexpr Elementwise kLgamma{"lgamma", kernels::kLgamma, integers_as_float64,
                              [](const Backward& b) { return b.grad() * digamma(b.input()); }};

constexpr Elementwise kDigamma{
    "digamma", kernels::kDigamma, integers_as_float64,
    [](const Backward& b) { return b.grad() * polygamma(number(1), b.input()); }};

/// The rules below subtract large logarithms, which float32 would leave no digits of.
NDArray wide_input(const Backward& b, size_t i) { return astype(b.input(i), DType::kFloat64); }

constexpr Elementwise kPolygamma{
    "polygamma", kernels::kPolygamma, integers_as_float64, [](const Backward& b) {
      return b.index() == 0 ? NDArray() : b.grad() * polygamma(wide_input(b, 0) + 1, b.input(1));
    }};

NDArray zeta_gradient(const Backward& b) {
  if (b.index() == 0) fail(ErrorCode::kUnsupported, "zeta has a gradient for q, but none for x");
  const NDArray x = wide_input(b, 0);
  return -b.grad() * x * zeta(x + 1, b.input(1));
}

constexpr Elementwise kZeta{"zeta", kernels::kZeta, integers_as_float64, zeta_gradient};

/// ln(x^(a - 1)), where 0^0 is 1.
NDArray log_power(const NDArray& x, const NDArray& a) {
  const NDArray is_flat = logical_and(equal(a, number(1)), equal(x, number(0)));
  return (a - 1) * log(where(is_flat, number(1), x));
}

NDArray igamma_gradient(const Backward& b) {
  if (b.index() == 0) return b.grad() * igamma_grad_a(b.input(0), b.input(1));
  const NDArray a = wide_input(b, 0);
  const NDArray x = wide_input(b, 1);
  return b.grad() * except_where(isinf(x), exp(log_power(x, a) - x - lgamma(a)));
}

constexpr Elementwise kIgamma{"igamma", kernels::kIgamma, integers_as_float64, igamma_gradient};

constexpr Elementwise kIgammac{"igammac", kernels::kIgammac, integers_as_float64,
                               [](const Backward& b) { return -igamma_gradient(b); }};

constexpr Elementwise kIgammaByA{"the derivative of igamma by a", kernels::kIgammaGradA,
                                 integers_as_float64, nullptr};

constexpr Elementwise kBetaincByShape[] = {
    {"the derivative of betainc by a", kernels::kBetaincGradA, integers_as_float64, nullptr},
    {"the derivative of betainc by b", kernels::kBetaincGradB, integers_as_float64, nullptr},
};

NDArray betainc_gradient(const Backward& b) {
  if (b.index() < 2) {
    return b.grad() * kBetaincByShape[b.index()](b.input(0), b.input(1), b.input(2));
  }
  const NDArray p = wide_input(b, 0);
  const NDArray q = wide_input(b, 1);
  const NDArray x = wide_input(b, 2);
  const NDArray log_beta = lgamma(p) + lgamma(q) - lgamma(p + q);
  return b.grad() * exp(log_power(x, p) + log_power(1 - x, q) - log_beta);
}

constexpr Elementwise kBetainc{"betainc", kernels::kBetainc, integers_as_float64, betainc_gradient};

}  // namespace

NDArray erf(const NDArray& x) { return kErf(x); }
NDArray erfc(const NDArray& x) { return kErfc(x); }
NDArray erfinv(const NDArray& x) { return kErfinv(x); }
NDArray ndtri(const NDArray& p) { return kNdtri(p); }

NDArray lgamma(const NDArray& x) { return kLgamma(x); }
NDArray digamma(const NDArray& x) { return kDigamma(x); }
NDArray polygamma(const NDArray& n, const NDArray& x) { return kPolygamma(n, x); }
NDArray zeta(const NDArray& x, const NDArray& q) { return kZeta(x, q); }

NDArray igamma(const NDArray& a, const NDArray& x) { return kIgamma(a, x); }
NDArray igammac(const NDArray& a, const NDArray& x) { return kIgammac(a, x); }
NDArray betainc(const NDArray& a, const NDArray& b, const NDArray& x) { return kBetainc(a, b, x); }
NDArray igamma_grad_a(const NDArray& a, const NDArray& x) { return kIgammaByA(a, x); }

}  // namespace nd
