#include "primitives/custom_gradient.h"

#include "array/apply.h"
#include "core/error.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/gradients/pass.h"
#include "primitives/gradients/zero_cotangents.h"
#include "program/trace.h"

namespace nd {
namespace {

HostCallback run_on_host = nullptr;

/// The inputs are the function's, then its result.
struct CustomGradient {
  static constexpr Traits traits{"customGradient", Coupling::kUnknown};
  int64_t rule;

  Layout view(ArraySpan inputs) const { return layout_of(inputs.back()); }

  NDArray vjp(const Backward& b) const {
    if (b.memo().empty()) {
      // The rule may read or count, as it could in every run of a graph.
      Trace* const trace = Trace::innermost();
      if (trace && trace->kind() == Trace::Kind::kRun) trace->end_segment();
      Arrays values{b.grad(), b.output()};
      values.insert(values.end(), b.inputs().begin(), b.inputs().end() - 1);
      b.memo() = call_host(rule, values);
      if (b.pass().is_linear()) require_linear(values, b.memo());
    }
    const NDArray& gradient = b.memo().at(b.index());
    if (gradient && gradient.shape() != b.input(b.index()).shape()) {
      fail(ErrorCode::kShape, "expected the custom gradient for input ", b.index(),
           " to have shape ", b.input(b.index()).shape(), ", got ", gradient.shape());
    }
    return gradient;
  }

  /// Forward mode transposes the rule, which is right only if that is a linear map made of ops.
  void require_linear(Arrays values, const Arrays& gradients) const {
    values[0] = values[0] * -0.5;
    const Arrays halves = call_host(rule, values);
    for (size_t i = 0; i < gradients.size(); ++i) {
      if (!gradients[i]) continue;
      const NDArray whole = astype(gradients[i].alias(), DType::kFloat64);
      const bool is_lost = Tape::any_follows(values[0]) && !Tape::any_follows(gradients[i]);
      const NDArray miss = halves.at(i) && !is_lost ? whole + halves[i].alias() * 2 : whole;
      // Halving rounds only a subnormal number, as small ones are in float16.
      const double rounding = is_half(gradients[i].dtype()) ? 1e-6 : 1e-37;
      verify({greater(abs(miss), abs(whole) * 1e-2 + rounding)}, [](ArraySpan misses) {
        if (!may_have_any(misses[0])) return;
        fail(ErrorCode::kGradient,
             "forward mode needs a custom gradient that is computed from dy with ops, and in "
             "proportion to it: use grad, vjp or jacobian");
      });
    }
  }
};

}  // namespace

NDArray stop_gradient(const NDArray& x) {
  if (!x.has_rank()) return NDArray::without_rank(x.dtype());
  return inferring() ? NDArray::without_data(x.dtype(), x.shape()) : x.alias();
}

void set_host_callback(HostCallback callback) { run_on_host = callback; }

Arrays call_host(int64_t function, const Arrays& values) {
  if (!run_on_host) fail(ErrorCode::kUnsupported, "custom gradients need a host to run them");
  return run_on_host(function, values);
}

NDArray with_custom_gradient(const NDArray& y, const Arrays& inputs, int64_t rule) {
  if (Tape::any_follows(y)) {
    fail(ErrorCode::kGradient, "the function reads a value whose gradient is being taken, other ",
         "than through its arguments");
  }
  return with_rule(CustomGradient{rule}, inputs, stop_gradient(y));
}

}  // namespace nd
