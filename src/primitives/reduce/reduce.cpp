#include "primitives/reduce/reduce.h"

#include "array/apply.h"
#include "array/elements.h"
#include "kernels/reduce/sum.h"
#include "primitives/shape/views.h"

namespace nd {
namespace {

constexpr Primitive kSum{
    "sum", [](const Backward& b) { return broadcast_to(b.grad(), b.input().shape()); }};

}  // namespace

NDArray sum(const NDArray& x, const Axes& axes, bool keepdims) {
  const Dims reduced = axes ? normalize_axes(*axes, x.ndim()) : Dims::iota(x.ndim());
  Shape shape = x.shape();
  Dims kept;
  for (int64_t axis : Dims::iota(x.ndim())) {
    if (reduced.contains(axis)) {
      shape[axis] = 1;
    } else {
      kept.push_back(axis);
    }
  }
  const NDArray total =
      apply(kSum, {x}, accumulator_for(x.dtype()), shape, [&](const NDArray& out) {
        if (x.size() == 0) return write_elements(scalar(0, out.dtype()), out);
        kernels::sum_runs(permute(x.alias(), kept + reduced).strided(), x.size() / out.size(),
                          out.strided());
      });
  return keepdims ? total : squeeze(total, reduced);
}

}  // namespace nd
