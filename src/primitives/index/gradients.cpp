#include "primitives/index/gradients.h"

#include "array/elements.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/elementwise/selection.h"
#include "primitives/gradients/zero_cotangents.h"
#include "primitives/index/gather.h"
#include "primitives/shape/views.h"

namespace nd {
namespace {

enum ScatterInput : uint8_t { kTarget, kPositions, kUpdates };

/// Only the last update of each place counts.
NDArray update_gradient(const Backward& b, const Selection& at) {
  if (b.index() == kTarget) return scatter(b.grad(), at, number(0), Combine::kUpdate);
  const Shape& shape = b.output().shape();
  if (b.output().size() == 0) return {};
  const NDArray lost = superseded(at.positions, element_count(shape.first(at.last).from(at.first)));
  return except_where(reshape(lost, lost.shape() + Shape::filled(shape.size() - at.last, 1)),
                      gather(b.grad(), at));
}

/// For each update, the product of the other updates of its place. Zeros are kept out of the
/// division, and in the sums, so that second derivatives hold there too.
NDArray product_of_others(const Shape& shape, const Selection& at, const NDArray& updates) {
  const DType dtype = updates.dtype();
  const auto total = [&](const NDArray& terms) {
    return gather(scatter_add(shape, at, terms), at);
  };
  const auto product = [&](const NDArray& factors) {
    return gather(scatter(filled(shape, 1.0, dtype), at, factors, Combine::kMultiply), at);
  };
  const NDArray is_zero = equal(updates, number(0));
  const NDArray nonzeros = where(is_zero, number(1), updates);
  const NDArray zeros = only_where(is_zero, updates);
  const NDArray own = astype(is_zero, DType::kInt32);
  const NDArray other_zeros = total(own) - own;
  const NDArray one_zero = only_where(equal(other_zeros, number(1)), total(zeros) - zeros);
  return product(nonzeros) / nonzeros * where(other_zeros, one_zero, number(1));
}

NDArray multiply_gradient(const Backward& b, const Selection& at) {
  if (b.index() == kTarget) {
    return without_unused(b, scatter(b.grad(), at, b.input(kUpdates), Combine::kMultiply));
  }
  // In float64, so that the product of all overflows less readily than that of the others.
  const NDArray gradient =
      gather(b.grad() * b.input(kTarget), at) *
      product_of_others(b.output().shape(), at, astype(b.input(kUpdates), DType::kFloat64));
  return is_known_finite(gradient) ? gradient : except_where(gather(unused(b), at), gradient);
}

/// Ties share the gradient equally, as in TensorFlow.
NDArray extreme_gradient(const Backward& b, const Selection& at) {
  const NDArray& y = b.output();
  const NDArray target_wins = equal(b.input(kTarget), y);
  const NDArray update_wins = equal(astype(b.input(kUpdates), y.dtype()), gather(y, at));
  const NDArray winners =
      scatter(astype(target_wins, DType::kInt32), at, update_wins, Combine::kAdd);
  const NDArray share = b.grad() / maximum(winners, number(1));
  return b.index() == kTarget ? only_where(target_wins, share)
                              : only_where(update_wins, gather(share, at));
}

}  // namespace

NDArray scatter_gradient(const Backward& b, const Selection& at, Combine combine) {
  if (combine == Combine::kAdd) return b.index() == kTarget ? b.grad() : gather(b.grad(), at);
  if (combine == Combine::kUpdate) return update_gradient(b, at);
  return combine == Combine::kMultiply ? multiply_gradient(b, at) : extreme_gradient(b, at);
}

}  // namespace nd
