// The ops that compare, choose and check elements.
#include "primitives/elementwise/comparison.h"

#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"
#include "ops/checks.h"
#include "ops/registry/call.h"
#include "ops/tensorflow/families.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/selection.h"
#include "primitives/reduce/reduce.h"
#include "primitives/shape/views.h"
#include "primitives/sort/sort.h"

namespace nd::tensorflow {
namespace {

bool can_broadcast(const NDArray& x, const NDArray& y) {
  for (int64_t back = 1; back <= static_cast<int64_t>(std::min(x.ndim(), y.ndim())); ++back) {
    const int64_t a = x.dim(-back);
    const int64_t b = y.dim(-back);
    if (a == 1 || b == 1) continue;
    if (a == kUnknown || b == kUnknown) throw ShapeNotKnown{};
    if (a != b) return false;
  }
  return true;
}

NDArray are_equal(const NDArray& x, const NDArray& y, bool must_broadcast) {
  return must_broadcast || can_broadcast(x, y) ? equal(x, y) : filled({}, 0.0, DType::kBool);
}

NDArray differ(const NDArray& x, const NDArray& y, bool must_broadcast) {
  return must_broadcast || can_broadcast(x, y) ? not_equal(x, y) : filled({}, 1.0, DType::kBool);
}

NDArray are_near(const NDArray& x, const NDArray& y, double tolerance) {
  require_shape_of("y", y, x.shape());
  return less_equal(abs(x - y), scalar(tolerance, x.dtype()));
}

/// A vector chooses whole slices across the first axis.
NDArray select(const NDArray& condition, const NDArray& t, const NDArray& e) {
  require_shape_of("e", e, t.shape());
  if (condition.ndim() == 0) return where(condition, t, e);
  const bool by_slice = condition.ndim() == 1 && t.ndim() > 1;
  require_shape_of("a condition", condition, by_slice ? t.shape().first(1) : t.shape());
  return where(expand_dims(condition, Dims::iota(t.ndim()).from(condition.ndim())), t, e);
}

/// If the bounds cross, the lower one wins.
NDArray clip_by_value(const NDArray& t, const NDArray& low, const NDArray& high) {
  require_broadcast_of("clip_value_min", low, t.shape());
  require_broadcast_of("clip_value_max", high, t.shape());
  return clip(clip(t, {}, high), low, {});
}

NDArray check_numerics(const NDArray& x, std::string_view message) {
  if (inferring() || to_doubles(all(isfinite(x)))[0] != 0) return x;
  fail(ErrorCode::kArgument, "the model's check failed: ", message, ": found ",
       to_doubles(any(isnan(x)))[0] != 0 ? "NaN" : "an infinity");
}

NDArray bucketize(const NDArray& x, const NDArray& boundaries) {
  const NDArray sorted = astype(boundaries, DType::kFloat32);
  if (!inferring() && to_doubles(any(less(call("diff", {sorted}), number(0))))[0] != 0) {
    fail(ErrorCode::kArgument, "expected ascending boundaries");
  }
  return search_sorted(sorted, is_float(x.dtype()) ? x : astype(x, sorted.dtype()), true);
}

constexpr Op kOps[] = {
    {"tf.Equal(x: array, y: array, *, incompatible_shape_error: bool = true) -> z: bool", "",
     bind<are_equal>, kAnySizes | kComplex, "equal"},
    {"tf.NotEqual(x: array, y: array, *, incompatible_shape_error: bool = true) -> z: bool", "",
     bind<differ>, kAnySizes | kComplex, "not_equal"},
    {"tf.ApproximateEqual(x: array, y: array, *, tolerance: float = 1e-5) -> z: bool", "",
     bind<are_near>, kAnySizes},
    {"tf.Select(condition: array, t: array, e: array) -> output: t", "", bind<select>,
     kAnySizes | kComplex, "where"},
    {"tf.ClipByValue(t: array, clip_value_min: array, clip_value_max: array) -> output: t", "",
     bind<clip_by_value>, kAnySizes, "clip"},
    {"tf.CheckNumerics(tensor: array, *, message: string = '') -> output: tensor", "",
     bind<check_numerics>, kAnyRank},
    {"tf.Bucketize(input: array, *, boundaries: array) -> output: int32", "", bind<bucketize>,
     kAnySizes, "searchsorted"},
};

}  // namespace

std::span<const Op> comparison_ops() { return kOps; }

}  // namespace nd::tensorflow
