#include "primitives/linalg/matrix_function.h"

#include "array/elements.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/selection.h"
#include "primitives/linalg/matrices.h"
#include "primitives/reduce/reduce.h"
#include "primitives/shape/join.h"
#include "primitives/shape/views.h"

namespace nd {

NDArray scale_of_matrices(const NDArray& a) {
  const NDArray largest = max(abs(a.alias()), Dims{-2, -1}, true);
  return where(largest, largest, number(1));
}

NDArray matrix_function_gradient(const Backward& b, const NDArray& level,
                                 FunctionRef<NDArray(const NDArray&)> f) {
  const NDArray a = adjoint(b.input());
  const NDArray scale = scale_of_matrices(b.grad()) / level;
  const NDArray top = concat({a, b.grad() / scale}, -1);
  const NDArray bottom = concat({filled(a.shape(), 0.0, a.dtype()), a}, -1);
  const int64_t n = a.dim(-1);
  const NDArray top_rows = narrow(f(concat({top, bottom}, -2)), a.ndim() - 2, 0, n);
  return narrow(top_rows, a.ndim() - 1, n, n) * scale;
}

}  // namespace nd
