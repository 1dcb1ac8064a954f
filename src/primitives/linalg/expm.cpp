#include "primitives/linalg/expm.h"

#include "array/apply.h"
#include "array/elements.h"
#include "kernels/linalg/expm.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/selection.h"
#include "primitives/linalg/matrices.h"
#include "primitives/reduce/reduce.h"
#include "primitives/shape/join.h"
#include "primitives/shape/views.h"

namespace nd {
namespace {

/// The top right block of the exponential of [[Aᵀ, G], [0, Aᵀ]]. That is linear in G, which is
/// normalised so that its size does not decide the number of squarings.
NDArray expm_gradient(const Backward& b) {
  const NDArray a = matrix_transpose(b.input());
  if (a.size() == 0) return {};
  const NDArray largest = max(abs(b.grad().alias()), Dims{-2, -1}, true);
  const NDArray scale = where(largest, largest, number(1));
  const NDArray top = concat({a, b.grad() / scale}, -1);
  const NDArray bottom = concat({filled(a.shape(), 0.0, a.dtype()), a}, -1);
  const int64_t n = a.dim(-1);
  const NDArray top_rows = narrow(expm(concat({top, bottom}, -2)), a.ndim() - 2, 0, n);
  return narrow(top_rows, a.ndim() - 1, n, n) * scale;
}

struct Expm {
  static constexpr Traits traits = on_matrices("expm", Batching::kLeading, Effect::kNone);

  Type infer(ArraySpan inputs) const {
    const int64_t n = square_size(inputs[0]);
    return {DType::kFloat64, batch_of(inputs[0]) + Shape{n, n}};
  }
  void eval(ArraySpan inputs, const NDArray& out) const {
    const int64_t n = out.dim(-1);
    kernels::expm(packed(inputs[0]).data<double>(), out.size() / (n * n), n, out.data<double>());
  }
  NDArray vjp(const Backward& b) const { return expm_gradient(b); }
};

}  // namespace

NDArray expm(const NDArray& a) { return apply(Expm{}, {a}); }

}  // namespace nd
