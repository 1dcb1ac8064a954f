#include "ops/tensorflow/gradient_rules.h"

#include "array/apply.h"
#include "core/error.h"
#include "ops/checks.h"
#include "primitives/backward.h"
#include "primitives/convert.h"

namespace nd::tensorflow {
namespace {

constexpr Traits kStraightThroughTraits{"straight_through"};
constexpr Mark kStraightThrough{kStraightThroughTraits, [](const Backward& b) { return b.grad(); }};

constexpr Traits kWithSettingTraits{"setting"};
constexpr Mark kWithSetting{
    kWithSettingTraits, [](const Backward& b) {
      if (b.index() == 0) return b.grad();
      fail(ErrorCode::kGradient, "this op has no gradient for its input of ", describe(b.input(1)),
           ", which is being differentiated: feed that value to make it a constant");
    }};

}  // namespace

NDArray straight_through(const NDArray& x, const NDArray& value) {
  return with_rule(kStraightThrough, {x}, value);
}

NDArray without_gradient_for(const NDArray& setting, const NDArray& result) {
  return with_rule(kWithSetting, {result, setting}, result);
}

NDArray pull_back(const NDArray& x, const NDArray& gradient,
                  FunctionRef<NDArray(const NDArray&)> function) {
  if (!is_float(x.dtype())) fail(ErrorCode::kDType, "expected floats, got ", describe(x));
  if (inferring()) return NDArray::without_data(x.dtype(), x.shape());
  Tape tape;
  const NDArray watched = tape.watch(x);
  const NDArray y = function(watched);
  require_shape_of("a gradient", gradient, y.shape());
  return backward(tape, {y}, {astype(gradient, y.dtype())}, {watched})[0];
}

}  // namespace nd::tensorflow
