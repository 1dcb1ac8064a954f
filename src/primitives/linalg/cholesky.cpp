#include "primitives/linalg/cholesky.h"

#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"
#include "kernels/linalg/cholesky.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/linalg/matmul.h"
#include "primitives/linalg/matrices.h"
#include "primitives/shape/diagonals.h"

namespace nd {
namespace {

/// The lower triangle, with half of the diagonal.
NDArray lower_half(const NDArray& x) { return (tril(x) + tril(x, -1)) * 0.5; }

NDArray cholesky_gradient(const Backward& b) {
  const bool lower = static_cast<Triangle>(b.saved()[0]) == Triangle::kLower;
  const auto as_lower = [&](const NDArray& x) { return lower ? x : matrix_transpose(x); };
  const NDArray u = matrix_transpose(as_lower(b.output()));
  const NDArray inner = lower_half(matmul(u, tril(as_lower(b.grad()))));
  const NDArray half_solved = triangular_solve(u, inner, Triangle::kUpper);
  const NDArray solved = triangular_solve(u, matrix_transpose(half_solved), Triangle::kUpper);
  return as_lower(lower_half(solved + matrix_transpose(solved)));
}

constexpr Primitive kCholesky{"cholesky", cholesky_gradient, Coupling::kMatrices};

}  // namespace

NDArray cholesky(const NDArray& a, Triangle triangle) {
  const int64_t n = square_size(a);
  const auto compute = [&](const NDArray& out) {
    write_elements(a, out);
    const auto count = static_cast<size_t>(out.size() / (n * n));
    const auto bad = a.dtype() == DType::kFloat32
                         ? kernels::cholesky_factor(triangle, count, n, out.data<float>())
                         : kernels::cholesky_factor(triangle, count, n, out.data<double>());
    if (!bad) return;
    fail(ErrorCode::kSingular, name_in_batch(a, bad->matrix), " is not positive definite: pivot ",
         bad->column, " is ", bad->value);
  };
  return apply(kCholesky, {a}, a.dtype(), batch_of(a) + Shape{n, n}, compute,
               {static_cast<int64_t>(triangle)});
}

}  // namespace nd
