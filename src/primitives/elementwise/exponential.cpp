#include "primitives/elementwise/exponential.h"

#include <algorithm>
#include <numbers>

#include "array/elements.h"
#include "array/promotion.h"
#include "core/error.h"
#include "kernels/elementwise/arithmetic.h"
#include "kernels/math/elementary.h"
#include "kernels/value_range.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/elementwise/function.h"
#include "primitives/elementwise/logic.h"
#include "primitives/elementwise/selection.h"
#include "primitives/gradients/kinks.h"

namespace nd {
namespace {

using std::numbers::ln2, std::numbers::log10e, std::numbers::log2e;

constexpr Elementwise kExp{"exp", kernels::kExp, float_for,
                           [](const Backward& b) { return b.grad() * b.output(); }};

constexpr Elementwise kExp2{"exp2", kernels::kExp2, float_for,
                            [](const Backward& b) { return b.grad() * b.output() * ln2; }};

constexpr Elementwise kExpm1{"expm1", kernels::kExpm1, float_for,
                             [](const Backward& b) { return b.grad() * exp(b.input()); }};

constexpr Elementwise kLog{"log", kernels::kLog, float_for,
                           [](const Backward& b) { return b.grad() / b.input(); }};

constexpr Elementwise kLog1p{"log1p", kernels::kLog1p, float_for,
                             [](const Backward& b) { return b.grad() / (b.input() + 1); }};

constexpr Elementwise kLog2{"log2", kernels::kLog2, float_for,
                            [](const Backward& b) { return b.grad() * log2e / b.input(); }};

constexpr Elementwise kLog10{"log10", kernels::kLog10, float_for,
                             [](const Backward& b) { return b.grad() * log10e / b.input(); }};

NDArray logaddexp_gradient(const Backward& b) {
  const NDArray& own = b.input(b.index());
  const NDArray& other = b.input(1 - b.index());
  // Equal infinities share the gradient, as other ties do.
  return b.grad() * sigmoid(except_where(logical_and(isinf(own), equal(own, other)), own - other));
}

constexpr Elementwise kLogaddexp{"logaddexp", kernels::kLogaddexp, float_for, logaddexp_gradient};

// Not y (1 - y), which is 0 as soon as y rounds to 1.
constexpr Elementwise kSigmoid{"sigmoid", kernels::kSigmoid, float_for, [](const Backward& b) {
                                 return b.grad() * b.output() * sigmoid(-b.input());
                               }};

constexpr Elementwise kSoftplus{"softplus", kernels::kSoftplus, float_for,
                                [](const Backward& b) { return b.grad() * sigmoid(b.input()); }};

constexpr Elementwise kSqrt{"sqrt", kernels::kSqrt, float_for,
                            [](const Backward& b) { return b.grad() / (b.output() * 2); }};

constexpr Elementwise kRsqrt{"rsqrt", kernels::kRsqrt, float_for, [](const Backward& b) {
                               return b.grad() * -0.5 * (b.output() / b.input());
                             }};

constexpr Elementwise kCbrt{"cbrt", kernels::kCbrt, float_for,
                            [](const Backward& b) { return b.grad() / (square(b.output()) * 3); }};

NDArray one_where(const NDArray& condition, const NDArray& x) {
  return where(condition, number(1), x);
}

NDArray is_zero(const NDArray& x) { return equal(x, number(0)); }

// 0 at the origin, as for abs.
constexpr Elementwise kHypot{
    "hypot", kernels::kHypot, float_for, [](const Backward& b) {
      return across_cones(
          b, b.grad() * (b.input(b.index()) / one_where(is_zero(b.output()), b.output())));
    }};

/// 0, not NaN, where the power is constant: x^0 at x = 0, and 0^y. The arguments are masked, not
/// the results, so that second derivatives are spared NaN too.
NDArray pow_gradient(const Backward& b) {
  const NDArray base = astype(b.input(0), b.output().dtype());
  const NDArray exponent = astype(b.input(1), b.output().dtype());
  if (b.index() == 1) return b.grad() * b.output() * log(one_where(is_zero(base), base));
  // A constant exponent keeps its own shape, and with it the short cuts of pow().
  const NDArray is_flat = !Tape::any_follows(exponent)
                              ? is_zero(exponent)
                              : logical_and(is_zero(exponent), is_zero(base));
  return b.grad() * exponent * pow(base, one_where(is_flat, exponent) - 1);
}

constexpr Elementwise kPow{"pow", kernels::kPow, as_promoted, pow_gradient};
constexpr Elementwise kIntegerPow{"pow", kernels::kIntegerPower, bool_as_int8};

/// A common exponent, and a quicker loop that has it built in.
struct FixedPower {
  constexpr FixedPower(double exponent, const kernels::Loops& loops)
      : exponent(exponent), function("pow", loops, as_promoted, pow_gradient) {}

  double exponent;
  Elementwise function;
};

constexpr FixedPower kFixedPowers[] = {{-1.5, kernels::kInverseThreeHalvesPower},
                                       {-1, kernels::kReciprocal},
                                       {0.5, kernels::kHalfPower},
                                       {1, kernels::kUnchanged},
                                       {1.5, kernels::kThreeHalvesPower},
                                       {2, kernels::kSquare},
                                       {3, kernels::kCube}};

const Elementwise& float_power(const NDArray& exponent) {
  if (!is_known(exponent) || exponent.size() != 1) return kPow;
  const auto* fixed =
      std::ranges::find(kFixedPowers, to_doubles(exponent)[0], &FixedPower::exponent);
  return fixed == std::end(kFixedPowers) ? kPow : fixed->function;
}

/// A traced exponent chooses its loop in each run, as it would in an eager call.
struct PowerOfOneExponent {
  static constexpr Traits traits{"pow", Coupling::kElements, Batching::kBroadcast};

  Type infer(ArraySpan inputs) const {
    return {result_dtype(inputs), broadcast_shapes(inputs[0].shape(), inputs[1].shape())};
  }
  void eval(ArraySpan inputs, const NDArray& out) const {
    const Setting donated(context.donated, &out);
    const NDArray result = pow(inputs[0], inputs[1]);
    if (&result.header() != &out.header()) write_elements(result, out);
  }
  NDArray vjp(const Backward& b) const { return pow_gradient(b); }
};

void require_natural(ArraySpan exponents) {
  const double lowest = kernels::value_range(exponents[0].strided()).lowest;
  if (lowest >= 0) return;
  fail(ErrorCode::kArgument, "expected no negative exponent for integers, got ", lowest,
       "; convert the base to floats with astype");
}

}  // namespace

NDArray exp(const NDArray& x) { return kExp(x); }
NDArray exp2(const NDArray& x) { return kExp2(x); }
NDArray expm1(const NDArray& x) { return kExpm1(x); }
NDArray log(const NDArray& x) { return kLog(x); }
NDArray log1p(const NDArray& x) { return kLog1p(x); }
NDArray log2(const NDArray& x) { return kLog2(x); }
NDArray log10(const NDArray& x) { return kLog10(x); }
NDArray logaddexp(const NDArray& a, const NDArray& b) { return kLogaddexp(a, b); }
NDArray sigmoid(const NDArray& x) { return kSigmoid(x); }
NDArray softplus(const NDArray& x) { return kSoftplus(x); }

NDArray sqrt(const NDArray& x) { return kSqrt(x); }
NDArray rsqrt(const NDArray& x) { return kRsqrt(x); }
NDArray cbrt(const NDArray& x) { return kCbrt(x); }
NDArray hypot(const NDArray& a, const NDArray& b) { return kHypot(a, b); }

NDArray pow(const NDArray& base, const NDArray& exponent) {
  const DType dtype = result_dtype({base, exponent});
  if (is_complex(dtype)) return kPow(base, exponent);
  if (is_float(dtype)) {
    if (exponent.size() != 1 || is_known(exponent)) return float_power(exponent)(base, exponent);
    return apply(PowerOfOneExponent{}, {adapt(base, dtype), exponent});
  }
  if (base.size() != 0) verify({exponent}, &require_natural);
  return kIntegerPow(base, exponent);
}

}  // namespace nd
