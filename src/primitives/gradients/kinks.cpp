#include "primitives/gradients/kinks.h"

#include <cmath>

#include "array/apply.h"
#include "array/elements.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/logic.h"
#include "primitives/elementwise/selection.h"
#include "primitives/gradients/pass.h"
#include "primitives/gradients/zero_cotangents.h"
#include "primitives/shape/views.h"

namespace nd {
namespace {

/// The inputs of the marks, which give their first unchanged.
enum Input : uint8_t { kGradient, kCause, kKinks };

NDArray nan_where_both(const NDArray& a, const NDArray& b, const NDArray& otherwise) {
  return where(logical_and(a, b), number(NAN), otherwise);
}

/// In f(|x|), the term that the convention loses is f″. It is there only if the cotangent f′ varies
/// with |x|, which the tracer finds out. So |x| itself, and |x|³, keep their second derivative of
/// 0.
NDArray corner_gradient(const Backward& b) {
  if (b.index() == kGradient) return b.grad();
  b.pass().send_tracer(b.input(kCause), only_where(b.input(kKinks), abs(b.grad().alias())));
  return {};
}

NDArray cone_gradient(const Backward& b) {
  if (b.index() == kGradient) return b.grad();
  return nan_where_both(b.input(kKinks), b.grad(), scalar(0, b.grad().dtype()));
}

constexpr Traits kAbs{.name = "abs", .batching = Batching::kLeading};
constexpr Traits kNorm{.name = "norm", .batching = Batching::kLeading};
constexpr Mark kCorner{kAbs, corner_gradient};
constexpr Mark kCone{kNorm, cone_gradient};

/// Marks the gradient where the output is zero, unless the result does not depend on that.
NDArray marked(const Mark& mark, const Backward& b, const NDArray& gradient, const NDArray& cause) {
  if (b.pass().is_probe() || !may_have_any(logical_not(b.output()))) return gradient;
  NDArray kinks = logical_not(logical_or(b.output(), b.pass().unreached(b, 0)));
  if (kinks.ndim() < gradient.ndim()) kinks = expand_dims(kinks, {-1});
  return with_rule(mark, {gradient, cause, kinks}, gradient);
}

NDArray composite_gradient(const Backward& b) {
  if (b.index() == 0) return b.grad();
  if (!Tape::any_follows(b.input(1))) return {};
  return marked(kCone, b, broadcast_to(scalar(0, b.input(1).dtype()), b.input(1).shape()),
                b.input(1));
}

constexpr Mark kCompositeNorm{kNorm, composite_gradient};

}  // namespace

NDArray across_corners(const Backward& b, const NDArray& gradient) {
  const NDArray tracer = b.pass().tracer_at(b.output());
  NDArray result = without_unused(b, gradient);
  if (tracer) result = nan_where_both(logical_not(b.output()), tracer, result);
  const bool is_nested = Tape::any_follows(b.grad()) && Tape::any_follows(b.output());
  return is_nested ? marked(kCorner, b, result, b.grad()) : result;
}

NDArray across_cones(const Backward& b, const NDArray& gradient) {
  const NDArray& x = b.input(b.index());
  return Tape::any_follows(x) ? marked(kCone, b, gradient, x) : gradient;
}

NDArray with_cones(const NDArray& norm, const NDArray& x) {
  return Tape::any_follows(x) ? with_rule(kCompositeNorm, {norm, x}, norm) : norm;
}

}  // namespace nd
