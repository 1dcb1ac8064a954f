#include "primitives/decompositions/factor.h"

#include <algorithm>
#include <cmath>

#include "array/elements.h"
#include "core/error.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/logic.h"
#include "primitives/elementwise/selection.h"
#include "primitives/gradients/pass.h"
#include "primitives/gradients/zero_cotangents.h"
#include "primitives/linalg/matmul.h"
#include "primitives/linalg/matrices.h"
#include "primitives/shape/views.h"

namespace nd {

NDArray float64_matrices(const NDArray& a) {
  if (a.ndim() < 2) fail(ErrorCode::kShape, "expected matrices [..., m, n], got ", a.shape());
  return astype(a, promote(a.dtype(), DType::kFloat64));
}

int64_t diagonal_length(const NDArray& a) {
  static_assert(kUnknown < 0, "so that it is the lesser of any two sizes");
  return std::min(a.dim(-2), a.dim(-1));
}

Types factor_types(const NDArray& a, std::initializer_list<Shape> shapes) {
  Types types;
  for (const Shape& shape : shapes) {
    types.push_back({shape.size() == 1 ? real_for(a.dtype()) : a.dtype(), batch_of(a) + shape});
  }
  return types;
}

void factor_each(const NDArray& a, ArraySpan outs, FactorOne factor) {
  const NDArray matrices = packed(a);
  const int64_t count = element_count(batch_of(a));
  const auto part = [count](const NDArray& x, int64_t i) {
    return x.data<double>() + bytes_of(x) / sizeof(double) / count * i;
  };
  for (int64_t i = 0; i < count; ++i) {
    double* results[3] = {};
    for (size_t j = 0; j < outs.size(); ++j) results[j] = part(outs[j], i);
    const kernels::Outcome outcome = factor(part(matrices, i), results);
    if (outcome == kernels::Outcome::kNoConvergence) {
      fail(ErrorCode::kLimit, "the iteration did not converge for ", name_in_batch(a, i));
    }
    if (outcome != kernels::Outcome::kNotFinite) continue;
    for (const NDArray& out : outs) std::fill(part(out, i), part(out, i + 1), NAN);
  }
}

NDArray as_rows(const NDArray& vectors) { return expand_dims(vectors, {-2}); }
NDArray as_columns(const NDArray& vectors) { return expand_dims(vectors, {-1}); }

NDArray columns_of(const NDArray& a, int64_t start, int64_t count) {
  return narrow(a, a.ndim() - 1, start, count);
}

NDArray top_rows(const NDArray& a, int64_t count) { return narrow(a, a.ndim() - 2, 0, count); }

NDArray transposed_times(const NDArray& a, const NDArray& b) { return matmul(adjoint(a), b); }

NDArray times_transposed(const NDArray& a, const NDArray& b) { return matmul(a, adjoint(b)); }

NDArray divide_or_zero(const NDArray& a, const NDArray& b) {
  return a / where(logical_or(a, b), b, number(1));
}

NDArray grad_or_zeros(const Backward& b, size_t output) {
  return b.grad(output) ? b.grad(output) : filled(b.output(output).shape(), 0.0, DType::kFloat64);
}

void refuse_use_beyond(const Backward& b, size_t output, int64_t axis, int64_t count,
                       const std::string& message) {
  const int64_t extra = b.output(output).dim(axis) - count;
  if (!b.grad(output) || extra == 0) return;
  const NDArray unreached = b.pass().unreached(b, output);
  verify({logical_not(narrow(unreached, unreached.ndim() + axis, count, extra))},
         [message](ArraySpan used) {
           if (may_have_any(used[0])) fail(ErrorCode::kUnsupported, message);
         });
}

}  // namespace nd
