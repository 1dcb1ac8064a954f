#include "primitives/custom_gradient.h"

#include "array/apply.h"
#include "core/error.h"

namespace nd {
namespace {

GradientCallback run_rule = nullptr;

NDArray gradient_by_callback(const Backward& b) {
  if (b.memo().empty()) {
    if (!run_rule) fail(ErrorCode::kUnsupported, "custom gradients need a host to run them");
    Arrays values{b.grad(), b.output()};
    values.insert(values.end(), b.inputs().begin(), b.inputs().end());
    b.memo() = run_rule(b.saved()[0], values);
  }
  const NDArray& gradient = b.memo().at(b.index());
  if (gradient && gradient.shape() != b.input(b.index()).shape()) {
    fail(ErrorCode::kShape, "expected the custom gradient for input ", b.index(), " to have shape ",
         b.input(b.index()).shape(), ", got ", gradient.shape());
  }
  return gradient;
}

constexpr Primitive kCustom{"customGradient", gradient_by_callback, Coupling::kUnknown};

}  // namespace

NDArray stop_gradient(const NDArray& x) {
  if (!x.has_rank()) return NDArray::without_rank(x.dtype());
  return inferring() ? NDArray::without_data(x.dtype(), x.shape()) : x.alias();
}

void set_gradient_callback(GradientCallback callback) { run_rule = callback; }

NDArray with_custom_gradient(const NDArray& y, const Arrays& inputs, int64_t rule) {
  if (Tape::any_follows(y)) {
    fail(ErrorCode::kGradient, "the function reads a value whose gradient is being taken, other ",
         "than through its arguments");
  }
  NDArray result = stop_gradient(y);
  if (!inferring()) Tape::record(kCustom, inputs, {&result, 1}, {rule});
  return result;
}

}  // namespace nd
