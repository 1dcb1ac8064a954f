#include <cmath>

#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"
#include "ops/checks.h"
#include "ops/families.h"
#include "ops/nn/operands.h"
#include "ops/registry/call.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/shape/join.h"
#include "primitives/shape/pad.h"
#include "primitives/shape/views.h"
#include "primitives/signal/linear_filter.h"

namespace nd {
namespace {

constexpr DType kWorking = DType::kFloat64;

/// A signal whose time runs along its last axis, while filters are applied to it.
class Signal {
 public:
  Signal(const NDArray& x, int64_t axis)
      : y(astype(move_axis(x, axis, -1), kWorking)), axis_(axis) {}

  /// Gives the last state. The first may be null.
  NDArray filter(const NDArray& b, const NDArray& a, const NDArray& state) {
    const NDArray lead = narrow(a, 0, 0, 1);
    verify({lead}, [](ArraySpan given) {
      for (const double value : to_doubles(given[0])) {
        if (value == 0) fail(ErrorCode::kArgument, "the denominator's first coefficient is 0");
      }
    });
    const size_t last = y.ndim() - 1;
    const int64_t n = y.dim(-1);
    const NDArray both = linear_filter(
        b / lead, a / lead, y, state ? astype(move_axis(state, axis_, -1), kWorking) : state);
    y = narrow(both, last, 0, n);
    return move_axis(narrow(both, last, n, both.dim(-1) - n), -1, axis_);
  }

  NDArray y;

 private:
  int64_t axis_;
};

Shape state_shape(const NDArray& x, int64_t axis, int64_t order) {
  Shape shape = x.shape();
  shape[normalize_axis(axis, x.ndim())] = order;
  return shape;
}

/// The output, and the last state if there was a first.
Arrays results_of(const Precision& precision, const NDArray& y, const NDArray& state) {
  Arrays results{precision.finish(y)};
  if (state) results.push_back(precision.finish(state));
  return results;
}

NDArray coefficients(const char* role, const NDArray& given) {
  const NDArray terms = with_leading_axes(given, 1);
  require_axes_of(role, terms, 1, "[taps]");
  if (terms.dim(0) == 0) fail(ErrorCode::kShape, role, " has no coefficients");
  return astype(terms, kWorking);
}

Arrays lfilter(const NDArray& b, const NDArray& a, const NDArray& x, int64_t axis,
               const NDArray& zi) {
  const Precision precision({b, a, x, zi});
  const NDArray numerator = coefficients("b", b);
  const NDArray denominator = coefficients("a", a);
  const int64_t m = numerator.dim(0);
  const int64_t n = denominator.dim(0);
  const Shape shape = state_shape(x, axis, std::min(m, n) < 0 ? kUnknown : std::max(m, n) - 1);
  if (zi) require_rank_of("zi", zi, x.ndim());
  require_broadcast_of("zi", zi, shape);
  if (inferring())
    return results_of(precision, x, zi ? NDArray::without_data(kWorking, shape) : zi);
  Signal signal(x, axis);
  const NDArray state = signal.filter(numerator, denominator, zi);
  return results_of(precision, move_axis(signal.y, -1, axis), zi ? state : zi);
}

Arrays sosfilt(const NDArray& sos, const NDArray& x, int64_t axis, const NDArray& zi) {
  const Precision precision({sos, x, zi});
  const NDArray sections = astype(with_leading_axes(sos, 2), kWorking);
  require_shape_of("sos", sections, {sections.dim(0) == 0 ? 1 : sections.dim(0), 6});
  require_shape_of("zi", zi, Shape{sections.dim(0)} + state_shape(x, axis, 2));
  if (inferring()) return results_of(precision, x, zi);
  Signal signal(x, axis);
  Arrays states = zi ? unstack(zi, 0) : Arrays(checked_pieces(sections.dim(0)));
  size_t i = 0;
  for (const NDArray& section : unstack(sections, 0)) {
    states[i] = signal.filter(narrow(section, 0, 0, 3), narrow(section, 0, 3, 3), states[i]);
    if (!zi) states[i] = {};
    ++i;
  }
  return results_of(precision, move_axis(signal.y, -1, axis), zi ? stack(states, 0) : zi);
}

constexpr int64_t kMaxRadius = 1 << 16;
constexpr int64_t kMaxOrder = 64;

/// The weights of a correlation with that derivative of the sampled Gaussian, whose sum is 1.
NDArray gaussian_weights(double sigma, int64_t order, int64_t radius) {
  NDArray weights = NDArray::empty(kWorking, {2 * radius + 1, 1, 1, 1});
  double* const taps = weights.data<double>();
  double total = 0;
  for (int64_t i = 0; i <= 2 * radius; ++i) {
    const double u = static_cast<double>(i - radius) / sigma;
    // The recurrence of Hermite's polynomials.
    double earlier = 0;
    total += taps[i] = std::exp(-0.5 * u * u);
    for (int64_t k = 0; k < order; ++k) {
      earlier =
          std::exchange(taps[i], (u * taps[i] - static_cast<double>(k) * earlier / sigma) / sigma);
    }
  }
  for (int64_t i = 0; i <= 2 * radius; ++i) taps[i] /= total;
  return weights;
}

/// The item for one of `count` axes, from a list with one for each or one for all.
template <class List>
auto item_for(const char* role, const List& list, size_t i, size_t count) {
  if (list.size() != 1 && list.size() != count) {
    fail(ErrorCode::kArgument, "expected one ", role, ", or one for each of ", count, " axes, got ",
         list.size());
  }
  return list[list.size() == 1 ? 0 : i];
}

/// The signature has SciPy's names for the modes: its 'mirror' is pad's 'reflect'.
NDArray gaussian_filter(const NDArray& x, const std::vector<double>& sigmas, const Dims& orders,
                        PadMode mode, double cval, double truncate,
                        const std::optional<Dims>& radii, const std::optional<Dims>& given_axes) {
  const Dims axes = normalize_axes(given_axes ? *given_axes : Dims::iota(x.ndim()), x.ndim());
  const Precision precision({x});
  NDArray y = precision.widen(x);
  for (size_t i = 0; i < axes.size(); ++i) {
    const double sigma = item_for("sigma", sigmas, i, axes.size());
    const int64_t order = item_for("order", orders, i, axes.size());
    const double reach = radii ? static_cast<double>(item_for("radius", *radii, i, axes.size()))
                               : truncate * sigma + 0.5;
    if (!(sigma >= 0 && reach >= 0 && reach <= kMaxRadius && order >= 0 && order <= kMaxOrder)) {
      fail(ErrorCode::kArgument, "expected a sigma of 0 or more, an order from 0 to ", kMaxOrder,
           " and a radius from 0 to ", kMaxRadius, ", got ", sigma, ", ", order, " and ",
           std::floor(reach));
    }
    if (sigma <= 1e-15 || inferring() || x.size() == 0) continue;
    const auto radius = static_cast<int64_t>(reach);
    const auto axis = static_cast<size_t>(axes[i]);
    const Shape image{element_count(x.shape().first(axis)), x.shape()[axis], -1, 1};
    const NDArray padded = pad(reshape(y, image), {0, 0, radius, radius, 0, 0, 0, 0}, mode,
                               mode == PadMode::kConstant ? number(cval) : NDArray());
    y = reshape(call("conv2d", {padded, precision.widen(gaussian_weights(sigma, order, radius))}),
                x.shape());
  }
  return precision.finish(y);
}

constexpr Op kOps[] = {
    {"lfilter(b: array, a: array, x: array, axis: int = -1, *, zi: array?) "
     "-> y: quotient(b, a, x, zi)...",
     "Filters x by the transfer function b / a. With a first state zi, the last state follows.",
     bind<lfilter>},
    {"sosfilt(sos: array, x: array, axis: int = -1, *, zi: array?) -> y: quotient(sos, x, zi)...",
     "lfilter by each row [b0, b1, b2, a0, a1, a2] in turn, which is accurate at any order.",
     bind<sosfilt>},
    {"gaussianFilter(x: array, sigma: floats, order: ints = 0, *, "
     "mode: 'constant'|'nearest'|'mirror'|'reflect'|'wrap' = 'reflect', cval: float = 0, "
     "truncate: float = 4, radius: ints?, axes: ints?) -> y: quotient(x)",
     "Blurs along the axes, or all, with a Gaussian or its derivative of that order.",
     bind<gaussian_filter>},
};

}  // namespace

std::span<const Op> filter_ops() { return kOps; }

}  // namespace nd
