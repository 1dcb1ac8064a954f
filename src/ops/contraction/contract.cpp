#include "ops/contraction/contract.h"

#include "primitives/elementwise/arithmetic.h"
#include "primitives/linalg/matmul.h"
#include "primitives/reduce/reduce.h"
#include "primitives/shape/views.h"

namespace nd {

Dims PairedAxes::free(size_t ndim) const {
  Dims axes;
  for (int64_t axis : Dims::iota(ndim)) {
    if (!batch.contains(axis) && !summed.contains(axis)) axes.push_back(axis);
  }
  return axes;
}

NDArray dot_last_axes(const NDArray& a, const NDArray& b) {
  // Many long vectors that lie across memory are better read together than one by one.
  const auto lies_across = [](const NDArray& x) {
    return widen_half(x.dtype()) == x.dtype() && is_float(x.dtype()) && x.ndim() > 1 &&
           x.dim(-1) > 16 && x.strides().back() > 1;
  };
  if (lies_across(a) && lies_across(b)) {
    const size_t ndim = std::max(a.ndim(), b.ndim());
    const auto summed_first = [&](const NDArray& x) {
      return move_axis(with_leading_axes(x, ndim), -1, 0);
    };
    return sum(summed_first(a) * summed_first(b), Dims{0});
  }
  return squeeze(matmul(expand_dims(a, {-2}), expand_dims(b, {-1})), {-2, -1});
}

NDArray contract(const NDArray& a, const PairedAxes& a_axes, const NDArray& b,
                 const PairedAxes& b_axes) {
  const Dims a_free = a_axes.free(a.ndim());
  const Dims b_free = b_axes.free(b.ndim());
  const Shape batch = pick(a.shape(), a_axes.batch);
  const Shape rows = pick(a.shape(), a_free);
  const Shape columns = pick(b.shape(), b_free);
  const Shape depth{element_count(pick(a.shape(), a_axes.summed))};

  const NDArray left = permute(a, a_axes.batch + a_free + a_axes.summed);
  const NDArray right = permute(b, b_axes.batch + b_axes.summed + b_free);
  if (a_free.empty() && b_free.empty() && !a_axes.summed.empty()) {
    return dot_last_axes(reshape(left, batch + depth), reshape(right, batch + depth));
  }
  const auto times = a_axes.summed.empty() ? multiply : matmul;
  const NDArray product = times(reshape(left, batch + Shape{element_count(rows)} + depth),
                                reshape(right, batch + depth + Shape{element_count(columns)}));
  return reshape(product, batch + rows + columns);
}

}  // namespace nd
