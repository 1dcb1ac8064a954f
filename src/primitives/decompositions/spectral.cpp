#include <cmath>

#include "array/elements.h"
#include "core/error.h"
#include "primitives/decompositions/decompositions.h"
#include "primitives/decompositions/factor.h"
#include "primitives/decompositions/norm.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/elementwise/selection.h"
#include "primitives/linalg/matmul.h"
#include "primitives/linalg/matrices.h"
#include "primitives/reduce/reduce.h"
#include "primitives/shape/diagonals.h"

// The singular value and symmetric eigenvalue decompositions. Where two values are equal, their
// vectors are not unique, and a gradient through the vectors is NaN. Second derivatives of the
// values pass through the vectors too.
namespace nd {
namespace {

/// How a change of the orthonormal columns turns them among themselves: Xᵀ·dX - dXᵀ·X, halved.
NDArray turning(const NDArray& vectors, const NDArray& change) {
  const NDArray product = transposed_times(vectors, change);
  return (product - matrix_transpose(product)) * 0.5;
}

NDArray gaps_between(const NDArray& values) { return as_rows(values) - as_columns(values); }

/// The least gap that rounding cannot have made, relative to the values on both sides of it.
double resolution_of(DType dtype) {
  if (dtype == DType::kBFloat16) return 0x1p-7;
  if (dtype == DType::kFloat16) return 0x1p-10;
  return dtype == DType::kFloat32 ? 0x1p-22 : 0;
}

/// [..., 1, 1]: NaN for a matrix two of whose values are equal to within rounding, or with
/// `zero_repeats` one is zero; otherwise 0. Zeros in the vectors' gradient excuse no repeat: those
/// of V·log(w)·Vᵀ at the identity look just like those of vectors that nothing used.
NDArray nan_where_repeated(const Backward& b, const NDArray& values, bool zero_repeats) {
  const NDArray sizes = abs(values.alias());
  const auto length = static_cast<double>(std::max(b.input().dim(-2), b.input().dim(-1)));
  const NDArray noise = as_rows(max_or_zero(sizes, {-1}, true)) * (length * 0x1p-49);
  const double resolution = resolution_of(static_cast<DType>(b.saved()[0]));
  const NDArray least = noise + (as_rows(sizes) + as_columns(sizes)) * resolution;
  const Dims axes{-2, -1};
  NDArray ties = sum(less_equal(abs(gaps_between(values.alias())), least), axes, true);
  if (zero_repeats) ties = ties + sum(less_equal(as_rows(sizes), noise), axes, true);
  // Each value ties with itself.
  return only_where(greater(ties, integer_number(values.dim(-1))), scalar(NAN, DType::kFloat64));
}

// `given` is the dtype that the matrices had before they became float64.
Arrays factor_singular(const NDArray& a, DType given, bool full);
Arrays factor_symmetric(const NDArray& a, DType given, bool lower, bool with_vectors);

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
  // The longer vectors of a zero value are as arbitrary as those of a repeated one.
  const bool uses_longer = (b.grad(0) && u.dim(-2) > k) || (b.grad(2) && v.dim(-2) > k);
  left = left + nan_where_repeated(b, s, uses_longer);
  const NDArray gradient = times_transposed(left, v);
  return v.dim(-2) > k ? gradient + times_transposed(u, leaving(v, dv, s)) : gradient;
}

NDArray svdvals_gradient(const Backward& b) {
  const Arrays factors = factor_singular(b.input(), static_cast<DType>(b.saved()[0]), false);
  return matmul(factors[0] * as_rows(b.grad()), factors[2]);
}

NDArray symmetric_gradient(const Backward& b) {
  const bool lower = b.saved()[1] != 0;
  const bool has_vectors = b.saved()[2] != 0;
  const auto given = static_cast<DType>(b.saved()[0]);
  const NDArray v = has_vectors ? b.output(1) : factor_symmetric(b.input(), given, lower, true)[1];
  NDArray left = v * as_rows(grad_or_zeros(b, 0));
  if (has_vectors && b.grad(1)) {
    left = left + matmul(v, divide_or_zero(turning(v, b.grad(1)), gaps_between(b.output(0)))) +
           nan_where_repeated(b, b.output(0), false);
  }
  // An element off the diagonal stands for its mirror image too.
  const NDArray gradient = times_transposed(left, v);
  return lower ? tril(gradient) + tril(gradient, -1) : triu(gradient) + triu(gradient, 1);
}

constexpr Primitive kSvd{"svd", svd_gradient};
constexpr Primitive kSvdvals{"svdvals", svdvals_gradient};
constexpr Primitive kEigh{"eigh", symmetric_gradient};

Arrays factor_symmetric(const NDArray& a, DType given, bool lower, bool with_vectors) {
  const int64_t n = square_size(a);
  const auto factor = [&](const double* matrix, double* const* results) {
    return kernels::factor_symmetric(matrix, n, lower, results[0], results[1]);
  };
  const NDArray matrices = float64_matrices(a);
  const Dims saved{static_cast<int64_t>(given), lower, with_vectors};
  return with_vectors ? factor_each(kEigh, matrices, {{n}, {n, n}}, factor, saved)
                      : factor_each(kEigh, matrices, {Shape{n}}, factor, saved);
}

Arrays factor_singular(const NDArray& a, DType given, bool full) {
  const NDArray matrices = float64_matrices(a);
  const int64_t m = a.dim(-2);
  const int64_t n = a.dim(-1);
  const int64_t k = diagonal_length(a);
  const auto factor = [&](const double* matrix, double* const* results) {
    return kernels::factor_svd(matrix, m, n, full, results[0], results[1], results[2]);
  };
  return factor_each(kSvd, matrices, {{m, full ? m : k}, {k}, {full ? n : k, n}}, factor,
                     {static_cast<int64_t>(given)});
}

}  // namespace

Arrays svd(const NDArray& a, bool full) { return factor_singular(a, a.dtype(), full); }

NDArray svdvals(const NDArray& a) {
  const NDArray matrices = float64_matrices(a);
  const auto factor = [&](const double* matrix, double* const* results) {
    return kernels::factor_svd(matrix, a.dim(-2), a.dim(-1), false, nullptr, results[0], nullptr);
  };
  return factor_each(kSvdvals, matrices, {Shape{diagonal_length(a)}}, factor,
                     {static_cast<int64_t>(a.dtype())})[0];
}

Arrays eigh(const NDArray& a, bool lower) { return factor_symmetric(a, a.dtype(), lower, true); }
NDArray eigvalsh(const NDArray& a, bool lower) {
  return factor_symmetric(a, a.dtype(), lower, false)[0];
}

}  // namespace nd
