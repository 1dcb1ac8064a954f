#include "primitives/one_hot.h"

#include "array/apply.h"
#include "array/elements.h"
#include "kernels/one_hot.h"
#include "primitives/batch.h"
#include "primitives/elementwise/arithmetic.h"

namespace nd {
namespace {

enum Input : uint8_t { kIndices, kOn, kOff };

struct OneHot {
  static constexpr Traits traits{.name = "onehot", .donation = Donation::kDisjoint};
  int64_t depth;
  size_t axis;
  bool wrap_negative;

  Type infer(ArraySpan inputs) const {
    Shape shape = inputs[kIndices].shape();
    shape.insert(axis, depth);
    return {inputs[kOn].dtype(), shape};
  }
  void eval(ArraySpan inputs, const NDArray& out) const {
    const auto outer = static_cast<size_t>(element_count(out.shape().first(axis)));
    const kernels::OneHotLayout layout{outer, static_cast<size_t>(depth),
                                       static_cast<size_t>(inputs[kIndices].size()) / outer,
                                       size_of(out.dtype())};
    kernels::one_hot(inputs[kIndices].strided(), layout, wrap_negative, inputs[kOn].data(),
                     inputs[kOff].data(), out.data());
  }
  NDArray vjp(const Backward& b) const {
    if (b.index() == kIndices) return {};
    const DType dtype = b.output().dtype();
    return multiply(b.grad(), apply(*this, {b.input(kIndices), scalar(b.index() == kOn, dtype),
                                            scalar(b.index() == kOff, dtype)}));
  }
  NDArray batch(const Batch& batch) const {
    if (batch.varies(kOn) || batch.varies(kOff)) return {};
    return apply(OneHot{depth, axis + 1, wrap_negative},
                 {batch.input(kIndices), batch.input(kOn), batch.input(kOff)});
  }
  Dims attributes() const { return integers_of(axis, wrap_negative); }
};

}  // namespace

NDArray mark_indices(const NDArray& indices, int64_t depth, size_t axis, const NDArray& on,
                     const NDArray& off, bool wrap_negative) {
  return apply(OneHot{depth, axis, wrap_negative}, {indices, on, off});
}

}  // namespace nd
