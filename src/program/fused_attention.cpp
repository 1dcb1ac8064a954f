#include "program/fused_attention.h"

#include "program/strides.h"

namespace nd {

bool FusedAttention::suits(const Shape& key, const Shape& value) {
  constexpr int64_t kMinKeyElements = 2048;
  return element_count(key) >= kMinKeyElements && value.back() > 0 &&
         std::max(key.back(), value.back()) <= int64_t{kernels::AttentionRule::kMaxFeatures};
}

Type FusedAttention::infer(ArraySpan inputs) const {
  Shape shape = inputs[0].shape();
  shape.back() = inputs[2].dim(-1);
  return {DType::kFloat32, shape};
}

void FusedAttention::eval(ArraySpan inputs, const NDArray& out) const {
  // A pass may have left the result with other leading axes.
  const size_t leading = inputs[0].ndim() - 2;
  std::vector<Dims> offsets(inputs.size());
  std::vector<kernels::HeadMatrices> matrices;
  for (const NDArray& x : inputs) {
    Dims& own = offsets[matrices.size()];
    own = offsets_of({x.shape().first(leading), x.strides().first(leading)});
    matrices.push_back({x.data(), size_of(x.dtype()), static_cast<ptrdiff_t>(x.strides()[leading]),
                        static_cast<ptrdiff_t>(x.strides().back()), own.begin()});
  }
  const auto size = [&](size_t input, int64_t axis) {
    return static_cast<size_t>(inputs[input].dim(axis));
  };
  kernels::attend(rule, {offsets[0].size(), size(0, -2), size(1, -2), size(0, -1), size(2, -1)},
                  matrices, out.data<float>());
}

}  // namespace nd
