// The ops that steer a TensorFlow graph.
#include <algorithm>

#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"
#include "ops/registry/call.h"
#include "ops/sizes.h"
#include "ops/tensorflow/conventions.h"
#include "ops/tensorflow/families.h"
#include "ops/tensorflow/gradient_rules.h"

namespace nd::tensorflow {
namespace {

constexpr int64_t kShownElements = 6;

bool truth_of(const NDArray& condition) {
  if (condition.dtype() != DType::kBool || condition.size() != 1) {
    fail(ErrorCode::kDType, "expected one bool for the condition, got ", describe(condition));
  }
  return *condition.data<uint8_t>() != 0;
}

/// The output that is not taken is null, and so is all that follows from it.
Arrays route(const NDArray& data, const NDArray& predicate) {
  return truth_of(predicate) ? Arrays{{}, data} : Arrays{data, {}};
}

Arrays infer_routes(const NDArray& data) { return {data, data}; }

NDArray assert_true(const NDArray& condition, const Arrays& data, std::string_view message) {
  if (truth_of(condition)) return scalar(1, DType::kBool);
  std::string shown;
  for (const NDArray& x : data) {
    const std::vector<double> values = to_doubles(x);
    shown += " [";
    for (int64_t i = 0; i < std::min(x.size(), kShownElements); ++i) {
      shown += text(i == 0 ? "" : ", ", values[i]);
    }
    shown += x.size() > kShownElements ? ", …]" : "]";
  }
  fail(ErrorCode::kArgument, "the model's assertion failed: ", message, shown);
}

NDArray to_bool(const NDArray& x) {
  return scalar(x.ndim() == 0 ? to_doubles(x)[0] != 0 : x.size() > 0, DType::kBool);
}

/// A Case node takes its last branch for a negative index too.
NDArray is_below(const NDArray& index, int64_t limit) {
  if (index.size() != 1) fail(ErrorCode::kShape, "expected one index, got ", describe(index));
  const int64_t value = known_integers(index)[0];
  return scalar(value >= 0 && value < limit, DType::kBool);
}

constexpr Traits kCustomGradientTraits{"custom_gradient"};
constexpr Mark kCustomGradient{
    kCustomGradientTraits, [](const Backward&) -> NDArray {
      fail(ErrorCode::kGradient,
           "the model replaces this gradient, with tf.custom_gradient or an override, by a rule "
           "that "
           "cannot be run: ask only for the gradients of what comes after it");
    }};

/// x, whose gradient the model gives by a rule that may reach any of the inputs.
NDArray custom_gradient(const NDArray& x, Arrays inputs) {
  inputs.push_back(x);
  return with_rule(kCustomGradient, inputs, x);
}

/// A gradient can pass unchanged only between arrays of one shape.
NDArray identity_gradient(const NDArray& x, const NDArray& value) {
  if (inferring() || x.shape() == value.shape()) return straight_through(x, value);
  return custom_gradient(value, {x});
}

constexpr Op kOps[] = {
    {"tf.Switch(list data: array, pred: array) -> output_false: data, output_true: data", "",
     bind_with_infer<route, infer_routes>, kAnyRank | kComplex},
    {"tf.Assert(condition: array, data: arrays, *, message: string = '') -> done: bool", "",
     bind_with_infer<assert_true, scalar_type<DType::kBool>>, kAnyRank},
    {"tf.ToBool(input: array) -> output: bool", "",
     bind_with_infer<to_bool, scalar_type<DType::kBool>>, kAnyRank},
    {"tf._IsBelow(index: array, limit: int) -> output: bool", "",
     bind_with_infer<is_below, scalar_type<DType::kBool>>, kAnyRank},
    {"tf._CustomGradient(x: array, inputs: arrays) -> y: x", "", bind<custom_gradient>,
     kAnyRank | kComplex},
    {"tf._StraightThrough(x: array, value: array) -> y: value", "", bind<identity_gradient>,
     kAnyRank},
    {"tf.PlaceholderWithDefault(input: array, *, shape: ints?) -> output: input", "",
     bind_with_infer<with_default, infer_default>, kAnyRank | kVaries | kComplex},
};

}  // namespace

std::span<const Op> control_ops() { return kOps; }

}  // namespace nd::tensorflow
