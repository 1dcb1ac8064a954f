// The ops that make an array from a shape or a few numbers.
#include "array/apply.h"
#include "array/elements.h"
#include "ops/checks.h"
#include "ops/onnx/families.h"
#include "ops/registry/call.h"
#include "primitives/convert.h"
#include "primitives/random/continuous.h"
#include "primitives/random/counts.h"
#include "primitives/shape/join.h"
#include "primitives/shape/views.h"

namespace nd::onnx {
namespace {

NDArray constant_of_shape(const Shape& shape, const NDArray& value) {
  if (!value) return filled(shape, 0.0, DType::kFloat32);
  return filled(shape, reshape(value, {}), value.dtype());
}

NDArray eye_like(const NDArray& x, std::optional<DType> dtype, int64_t k) {
  require_rank_of("input", x, 2);
  return call("eye", {x.dim(0), x.dim(1), k, dtype.value_or(x.dtype())});
}

/// Floats compute in float64, which serves every stash_type.
NDArray range(const NDArray& start, const NDArray& limit, const NDArray& delta,
              int64_t /*stash_type*/) {
  if (!start.has_data() || !limit.has_data() || !delta.has_data()) {
    return NDArray::without_data(start.dtype(), {kUnknown});
  }
  const auto single = [](const NDArray& x) {
    if (x.size() != 1) return x;
    // During inference, reshape would drop the value.
    return inferring() ? x.view({}, {}) : reshape(x, {});
  };
  return call("arange", {single(start), single(limit), single(delta), start.dtype()});
}

NDArray one_hot(const NDArray& indices, const NDArray& depth, const NDArray& off_and_on,
                int64_t axis, int64_t opset) {
  constexpr int64_t kWrapsNegative = 11;
  require_shape_of("values", off_and_on, {2});
  const Arrays values = unstack(reshape(off_and_on, {2}), 0);
  // A depth that is a float truncates.
  const NDArray count = depth.has_data() ? packed(depth, DType::kInt64) : depth;
  return call("onehot", {indices, count},
              {{"axis", axis},
               {"off", values[0]},
               {"on", values[1]},
               {"wrapNegative", opset >= kWrapsNegative}});
}

template <auto kSample>
NDArray sample_like(const NDArray& x, const NDArray& first, const NDArray& second,
                    std::optional<DType> dtype, RandomStream& stream) {
  return kSample(x.shape(), first, second, dtype.value_or(x.dtype()), stream);
}

/// 1 with probability p, as the specification's text says. Its function body has it reversed.
NDArray coin_flips(const NDArray& p, std::optional<DType> dtype, RandomStream& stream) {
  return bernoulli({}, p, dtype.value_or(p.dtype()), stream);
}

constexpr Op kOps[] = {
    {"onnx.ConstantOfShape(input: shape, *, value: array?) -> y: value | float32", "",
     bind<constant_of_shape>, kAnySizes, "full"},
    {"onnx.EyeLike(input: array, *, dtype: dtype?, k: int = 0) -> y: dtype | input", "",
     bind<eye_like>, kAnySizes, "eye"},
    {"onnx.Range(fixed start: array, fixed limit: array, fixed delta: array, *, "
     "stash_type: int = 1) -> y: start",
     "", bind<range>, kAnyRank, "arange"},
    {"onnx.OneHot(indices: array, depth: array, fixed off_and_on: array, *, axis: int = -1, "
     "opset: int) -> y: off_and_on",
     "", bind<one_hot>, kAnySizes, "onehot"},
    {"onnx.RandomUniformLike(input: array, *, low: array = 0, high: array = 1, dtype: dtype?, "
     "stream: stream) -> y: dtype | input",
     "", bind<sample_like<uniform>>, kAnySizes, "uniform"},
    {"onnx.RandomNormalLike(input: array, *, fixed mean: array = 0, scale: array = 1, "
     "dtype: dtype?, stream: stream) -> y: dtype | input",
     "", bind<sample_like<normal>>, kAnySizes, "normal"},
    {"onnx.Bernoulli(input: array, *, dtype: dtype?, stream: stream) -> y: dtype | input",
     "Gives 1 with probability p, where onnxruntime gives 0.", bind<coin_flips>, kAnySizes,
     "random_bernoulli"},
};

}  // namespace

std::span<const Op> creation_ops() { return kOps; }

}  // namespace nd::onnx
