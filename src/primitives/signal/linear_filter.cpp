#include "primitives/signal/linear_filter.h"

#include "array/apply.h"
#include "array/elements.h"
#include "kernels/signal/linear_filter.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/reduce/reduce.h"
#include "primitives/shape/join.h"
#include "primitives/shape/views.h"

namespace nd {
namespace {

NDArray part(const NDArray& x, int64_t start, int64_t size) {
  return narrow(x, x.ndim() - 1, start, size);
}

NDArray backwards(const NDArray& x) { return flip(x, {-1}); }

Shape with_length(const NDArray& x, int64_t length) {
  return x.shape().first(x.ndim() - 1) + Shape{length};
}

std::span<const double> elements_of(const NDArray& x) {
  return {x.data<double>(), static_cast<size_t>(x.size())};
}

/// The inputs are b, a, x and the state.
struct LinearFilter {
  static constexpr Traits traits{"lfilter"};

  Type infer(ArraySpan inputs) const {
    return {DType::kFloat64, with_length(inputs[2], inputs[2].dim(-1) + inputs[3].dim(-1))};
  }
  void eval(ArraySpan inputs, const NDArray& out) const {
    Arrays given;
    for (const NDArray& x : inputs) given.push_back(packed(x));
    const auto n = static_cast<size_t>(given[2].dim(-1));
    const auto order = static_cast<size_t>(given[3].dim(-1));
    for (size_t row = 0; row < static_cast<size_t>(out.size()) / (n + order); ++row) {
      double* const y = out.data<double>() + row * (n + order);
      std::fill_n(std::copy_n(given[3].data<double>() + row * order, order, y), n, 0.0);
      kernels::linear_filter(elements_of(given[0]), elements_of(given[1]),
                             elements_of(given[2]).subspan(row * n, n), y);
    }
  }

  /// The gradient for a term that is added to each output: the feedback, run backwards. None acts
  /// within the last state, so there its inverse comes first.
  static NDArray for_terms(const Backward& b, int64_t n, int64_t order) {
    const NDArray one = filled({1}, 1.0, DType::kFloat64);
    const NDArray late = backwards(part(b.grad(), n, order));
    const NDArray drive = concat(
        {part(linear_filter(b.input(1), one, late), 0, order), backwards(part(b.grad(), 0, n))},
        -1);
    return backwards(part(linear_filter(one, b.input(1), drive), 0, n + order));
  }
  NDArray vjp(const Backward& b) const {
    const int64_t n = b.input(2).dim(-1);
    const int64_t order = b.input(3).dim(-1);
    if (b.memo().empty()) b.memo().push_back(for_terms(b, n, order));
    const NDArray terms = b.memo()[0];
    if (b.index() == 3) return part(terms, 0, order);
    if (b.index() == 2) {
      const NDArray one = filled({1}, 1.0, DType::kFloat64);
      return backwards(part(linear_filter(b.input(0), one, backwards(terms)), order, n));
    }
    const NDArray signal = b.index() == 0 ? b.input(2) : -part(b.output(), 0, n);
    Arrays taps;
    if (b.index() == 1) taps.push_back(scalar(0, DType::kFloat64));
    while (std::ssize(taps) < b.input(b.index()).size()) {
      taps.push_back(sum(signal * part(terms, std::ssize(taps), n)));
    }
    return stack(taps, 0);
  }
};

}  // namespace

NDArray linear_filter(const NDArray& b, const NDArray& a, const NDArray& x, const NDArray& state) {
  const Shape taps{std::max(b.size(), a.size())};
  const auto padded = [&](const NDArray& terms) { return embed(terms, {0}, {1}, taps); };
  return apply(LinearFilter{}, {padded(b), a.size() == 1 ? a : padded(a), x,
                                broadcast_to(state ? state : scalar(0, DType::kFloat64),
                                             with_length(x, taps[0] - 1))});
}

}  // namespace nd
