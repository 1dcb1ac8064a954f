#include "primitives/elementwise/special.h"

#include <numbers>

#include "ops/families.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/reduce/statistics.h"

namespace nd {
namespace {

/// In float64, since the lower tail multiplies the rounding error of erfc's argument by x².
NDArray ndtr(const NDArray& x) {
  return astype(erfc(astype(x, DType::kFloat64) * (-std::numbers::sqrt2 / 2)) * 0.5,
                statistic_dtype(x.dtype()));
}

constexpr Op kOps[] = {
    {"erf(x: array) -> y: quotient(x)", "The error function.", bind<erf>, kDirectOut},
    {"erfc(x: array) -> y: quotient(x)", "1 − erf(x), accurate for a large x.", bind<erfc>,
     kDirectOut},
    {"erfinv(x: array) -> y: quotient(x)", "The inverse of `erf`.", bind<erfinv>, kDirectOut},
    {"ndtr(x: array) -> p: quotient(x)", "The standard normal distribution's CDF.", bind<ndtr>},
    {"ndtri(p: array) -> x: quotient(p)", "The inverse of `ndtr`: the normal quantile.",
     bind<ndtri>, kDirectOut},
    {"lgamma(x: array) -> y: quotient(x)", "The logarithm of the gamma function's magnitude.",
     bind<lgamma>, kDirectOut},
    {"gammaln(x: array) -> y: quotient(x)", "Another name for `lgamma`.", bind<lgamma>, kDirectOut},
    {"digamma(x: array) -> y: quotient(x)", "The derivative of `lgamma`.", bind<digamma>,
     kDirectOut},
    {"polygamma(n: array, x: array) -> y: quotient(n, x)",
     "The nth derivative of `digamma`; NaN unless n is whole and not negative.", bind<polygamma>,
     kDirectOut},
    {"zeta(x: array, q: array) -> y: quotient(x, q)",
     "Hurwitz's zeta function: the sum of (q + k)^−x over k ≥ 0.", bind<zeta>, kDirectOut},
    {"gammainc(a: array, x: array) -> y: quotient(a, x)",
     "The regularised lower incomplete gamma function.", bind<igamma>, kDirectOut},
    {"igamma(a: array, x: array) -> y: quotient(a, x)", "Another name for `gammainc`.",
     bind<igamma>, kDirectOut},
    {"gammaincc(a: array, x: array) -> y: quotient(a, x)",
     "1 − gammainc(a, x), accurate in the upper tail.", bind<igammac>, kDirectOut},
    {"igammac(a: array, x: array) -> y: quotient(a, x)", "Another name for `gammaincc`.",
     bind<igammac>, kDirectOut},
    {"betainc(a: array, b: array, x: array) -> y: quotient(a, b, x)",
     "The regularised incomplete beta function.", bind<betainc>, kDirectOut},
};

}  // namespace

std::span<const Op> special_ops() { return kOps; }

}  // namespace nd
