#include "core/error.h"
#include "primitives/decompositions/decompositions.h"
#include "primitives/decompositions/factor.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/linalg/matmul.h"
#include "primitives/linalg/matrices.h"
#include "primitives/shape/diagonals.h"

// The singular value and symmetric eigenvalue decompositions. Where two values are equal, their
// vectors are not unique, and a gradient that depends on the choice is not finite.
namespace nd {
namespace {

/// How a change of the orthonormal columns turns them among themselves: Xᵀ·dX - dXᵀ·X, halved.
NDArray turning(const NDArray& vectors, const NDArray& change) {
  const NDArray product = transposed_times(vectors, change);
  return (product - matrix_transpose(product)) * 0.5;
}

NDArray gaps_between(const NDArray& values) { return as_rows(values) - as_columns(values); }

/// The part of a change of singular vectors that leaves their span, over the singular values.
NDArray leaving(const NDArray& vectors, const NDArray& change, const NDArray& s) {
  return divide_or_zero(change - matmul(vectors, transposed_times(vectors, change)), as_rows(s));
}

NDArray svd_gradient(const Backward& b) {
  const NDArray& s = b.output(1);
  const int64_t k = s.dim(-1);
  if ((b.grad(0) && b.output(0).dim(-1) > k) || (b.grad(2) && b.output(2).dim(-2) > k)) {
    fail(ErrorCode::kUnsupported, "the full singular vectors of matrices ", b.input().shape(),
         " are not unique, so they have no gradient: use { fullMatrices: false }");
  }
  const NDArray u = columns_of(b.output(0), 0, k);
  const NDArray v = matrix_transpose(top_rows(b.output(2), k));
  NDArray left = u * as_rows(grad_or_zeros(b, 1));
  if (!b.grad(0) && !b.grad(2)) return times_transposed(left, v);

  const NDArray du = columns_of(grad_or_zeros(b, 0), 0, k);
  const NDArray dv = matrix_transpose(top_rows(grad_or_zeros(b, 2), k));
  const NDArray of_u = turning(u, du);
  const NDArray of_v = turning(v, dv);
  // Two quotients, since a difference of squares could overflow.
  left = left + matmul(u, divide_or_zero(of_u + of_v, gaps_between(s)) +
                              divide_or_zero(of_u - of_v, as_rows(s) + as_columns(s)));
  if (u.dim(-2) > k) left = left + leaving(u, du, s);
  const NDArray gradient = times_transposed(left, v);
  return v.dim(-2) > k ? gradient + times_transposed(u, leaving(v, dv, s)) : gradient;
}

NDArray svdvals_gradient(const Backward& b) {
  const Arrays factors = svd(b.input(), false);
  return matmul(factors[0] * as_rows(b.grad()), factors[2]);
}

NDArray symmetric_gradient(const Backward& b) {
  const bool lower = b.saved()[0] != 0;
  const bool has_vectors = b.saved()[1] != 0;
  const NDArray v = has_vectors ? b.output(1) : eigh(b.input(), lower)[1];
  NDArray left = v * as_rows(grad_or_zeros(b, 0));
  if (has_vectors && b.grad(1)) {
    left = left + matmul(v, divide_or_zero(turning(v, b.grad(1)), gaps_between(b.output(0))));
  }
  // An element off the diagonal stands for its mirror image too.
  const NDArray gradient = times_transposed(left, v);
  return lower ? tril(gradient) + tril(gradient, -1) : triu(gradient) + triu(gradient, 1);
}

constexpr Primitive kSvd{"svd", svd_gradient};
constexpr Primitive kSvdvals{"svdvals", svdvals_gradient};
constexpr Primitive kEigh{"eigh", symmetric_gradient};

Arrays factor_symmetric(const NDArray& a, bool lower, bool with_vectors) {
  const int64_t n = square_size(a);
  const auto factor = [&](const double* matrix, double* const* results) {
    return kernels::factor_symmetric(matrix, n, lower, results[0], results[1]);
  };
  const NDArray matrices = float64_matrices(a);
  const Dims saved{lower, with_vectors};
  return with_vectors ? factor_each(kEigh, matrices, {{n}, {n, n}}, factor, saved)
                      : factor_each(kEigh, matrices, {Shape{n}}, factor, saved);
}

}  // namespace

Arrays svd(const NDArray& a, bool full) {
  const NDArray matrices = float64_matrices(a);
  const int64_t m = a.dim(-2);
  const int64_t n = a.dim(-1);
  const int64_t k = diagonal_length(a);
  const auto factor = [&](const double* matrix, double* const* results) {
    return kernels::factor_svd(matrix, m, n, full, results[0], results[1], results[2]);
  };
  return factor_each(kSvd, matrices, {{m, full ? m : k}, {k}, {full ? n : k, n}}, factor);
}

NDArray svdvals(const NDArray& a) {
  const NDArray matrices = float64_matrices(a);
  const auto factor = [&](const double* matrix, double* const* results) {
    return kernels::factor_svd(matrix, a.dim(-2), a.dim(-1), false, nullptr, results[0], nullptr);
  };
  return factor_each(kSvdvals, matrices, {Shape{diagonal_length(a)}}, factor)[0];
}

Arrays eigh(const NDArray& a, bool lower) { return factor_symmetric(a, lower, true); }
NDArray eigvalsh(const NDArray& a, bool lower) { return factor_symmetric(a, lower, false)[0]; }

}  // namespace nd
