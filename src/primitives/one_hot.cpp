#include "primitives/one_hot.h"

#include "array/apply.h"
#include "array/elements.h"
#include "kernels/one_hot.h"
#include "primitives/elementwise/arithmetic.h"

namespace nd {
namespace {

enum Input : uint8_t { kIndices, kOn, kOff };

NDArray one_hot_gradient(const Backward& b) {
  if (b.index() == kIndices) return {};
  const DType dtype = b.output().dtype();
  const int64_t axis = b.saved()[0];
  const NDArray used =
      mark_indices(b.input(kIndices), b.output().dim(axis), axis, scalar(b.index() == kOn, dtype),
                   scalar(b.index() == kOff, dtype), b.saved()[1] != 0);
  return multiply(b.grad(), used);
}

constexpr Primitive kOneHot{"onehot", one_hot_gradient, OutputUse::kDisjoint};

}  // namespace

NDArray mark_indices(const NDArray& indices, int64_t depth, size_t axis, const NDArray& on,
                     const NDArray& off, bool wrap_negative) {
  Shape shape = indices.shape();
  shape.insert(axis, depth);
  const auto compute = [&](const NDArray& out) {
    const auto outer = static_cast<size_t>(element_count(shape.first(axis)));
    const kernels::OneHotLayout layout{outer, static_cast<size_t>(depth),
                                       static_cast<size_t>(indices.size()) / outer,
                                       size_of(out.dtype())};
    kernels::one_hot(indices.strided(), layout, wrap_negative, on.data(), off.data(), out.data());
  };
  return apply(kOneHot, {indices, on, off}, on.dtype(), shape, compute,
               {static_cast<int64_t>(axis), wrap_negative});
}

}  // namespace nd
