#include <cmath>

#include "array/elements.h"
#include "core/error.h"
#include "primitives/decompositions/decompositions.h"
#include "primitives/decompositions/factor.h"
#include "primitives/decompositions/norm.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/elementwise/logic.h"
#include "primitives/elementwise/selection.h"
#include "primitives/gradients/pass.h"
#include "primitives/gradients/zero_cotangents.h"
#include "primitives/linalg/matmul.h"
#include "primitives/linalg/matrices.h"
#include "primitives/reduce/reduce.h"
#include "primitives/shape/diagonals.h"

// The singular value and symmetric eigenvalue decompositions. Where two values are equal, their
// vectors are not unique, and a gradient through those vectors is NaN. Second derivatives of a
// value pass through its vector too.
namespace nd {
namespace {

/// How a change of the orthonormal columns turns them among themselves: Xᵀ·dX - dXᵀ·X, halved.
NDArray turning(const NDArray& vectors, const NDArray& change) {
  const NDArray product = transposed_times(vectors, change);
  return (product - matrix_transpose(product)) * 0.5;
}

NDArray gaps_between(const NDArray& values) { return as_rows(values) - as_columns(values); }

/// Which values have vectors that are arbitrary, to within rounding.
struct Ambiguous {
  Ambiguous(const Backward& b, const NDArray& values) {
    const NDArray sizes = as_rows(abs(values.alias()));
    const auto length = static_cast<double>(std::max(b.input().dim(-2), b.input().dim(-1)));
    const NDArray noise = max_or_zero(sizes, {-1}, true) * (length * 0x1p-49);
    const double resolution = resolution_of(static_cast<DType>(b.saved()[0]));
    const NDArray least = noise + (sizes + matrix_transpose(sizes)) * resolution;
    const NDArray ties = sum(less_equal(abs(gaps_between(values.alias())), least), Dims{-2}, true);
    // Each value ties with itself.
    repeated = greater(ties, integer_number(1));
    zero = less_equal(sizes, noise);
  }

  NDArray repeated;  // both are [..., 1, k]
  NDArray zero;
};

/// [..., 1, 1]: NaN for a matrix one of whose ambiguous vectors the result depends on, and
/// otherwise 0. A cotangent of zero is no excuse: V·log(w)·Vᵀ has one at the identity.
NDArray nan_where_used(const Backward& b, size_t output, bool in_rows, const NDArray& ambiguous) {
  if (!b.grad(output) || !has_any(ambiguous)) return scalar(0, DType::kFloat64);
  const NDArray unreached = b.pass().unreached(b, output);
  const NDArray is_spare = all(in_rows ? matrix_transpose(unreached) : unreached, Dims{-2}, true);
  const NDArray spoilt = except_where(columns_of(is_spare, 0, ambiguous.dim(-1)), ambiguous);
  return only_where(any(spoilt, Dims{-1}, true), scalar(NAN, DType::kFloat64));
}

/// The vectors that go with the gradient of the values. Leaving out those of unused values keeps
/// their ties from spoiling a second derivative.
NDArray of_used_values(const Backward& b, size_t values, const NDArray& vectors) {
  if (!Tape::any_follows(vectors)) return vectors;
  return except_where(as_rows(unused(b, values)), vectors);
}

NDArray through_values(const Backward& b, size_t values, const NDArray& u, const NDArray& v) {
  return times_transposed(of_used_values(b, values, u) * as_rows(b.grad(values)),
                          of_used_values(b, values, v));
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
  if (uses_beyond(b, 0, -1, k) || uses_beyond(b, 2, -2, k)) {
    fail(ErrorCode::kUnsupported, "the full singular vectors of matrices ", b.input().shape(),
         " are not unique, so they have no gradient: use { fullMatrices: false }");
  }
  const NDArray u = columns_of(b.output(0), 0, k);
  const NDArray v = matrix_transpose(top_rows(b.output(2), k));
  if (!b.grad(0) && !b.grad(2)) return through_values(b, 1, u, v);

  NDArray left = u * as_rows(grad_or_zeros(b, 1));
  const NDArray du = columns_of(grad_or_zeros(b, 0), 0, k);
  const NDArray dv = matrix_transpose(top_rows(grad_or_zeros(b, 2), k));
  const NDArray of_u = turning(u, du);
  const NDArray of_v = turning(v, dv);
  // Two quotients, since a difference of squares could overflow.
  left = left + matmul(u, divide_or_zero(of_u + of_v, gaps_between(s)) +
                              divide_or_zero(of_u - of_v, as_rows(s) + as_columns(s)));
  if (u.dim(-2) > k) left = left + leaving(u, du, s);
  // The longer vectors of a zero value are as arbitrary as those of a repeated one.
  const Ambiguous ambiguous(b, s);
  const NDArray of_longer = logical_or(ambiguous.repeated, ambiguous.zero);
  left = left + (nan_where_used(b, 0, false, u.dim(-2) > k ? of_longer : ambiguous.repeated) +
                 nan_where_used(b, 2, true, v.dim(-2) > k ? of_longer : ambiguous.repeated));
  const NDArray gradient = times_transposed(left, v);
  return v.dim(-2) > k ? gradient + times_transposed(u, leaving(v, dv, s)) : gradient;
}

NDArray svdvals_gradient(const Backward& b) {
  const Arrays factors = factor_singular(b.input(), static_cast<DType>(b.saved()[0]), false);
  return through_values(b, 0, factors[0], matrix_transpose(factors[2]));
}

NDArray through_eigenvectors(const Backward& b) {
  const NDArray& w = b.output(0);
  const NDArray& v = b.output(1);
  const NDArray left = v * as_rows(grad_or_zeros(b, 0)) +
                       matmul(v, divide_or_zero(turning(v, b.grad(1)), gaps_between(w))) +
                       nan_where_used(b, 1, false, Ambiguous(b, w).repeated);
  return times_transposed(left, v);
}

NDArray symmetric_gradient(const Backward& b) {
  const bool lower = b.saved()[1] != 0;
  const bool has_vectors = b.saved()[2] != 0;
  const auto given = static_cast<DType>(b.saved()[0]);
  const NDArray v = has_vectors ? b.output(1) : factor_symmetric(b.input(), given, lower, true)[1];
  const NDArray gradient =
      has_vectors && b.grad(1) ? through_eigenvectors(b) : through_values(b, 0, v, v);
  // An element off the diagonal stands for its mirror image too.
  return lower ? tril(gradient) + tril(gradient, -1) : triu(gradient) + triu(gradient, 1);
}

constexpr Primitive kSvd{"svd", svd_gradient, Coupling::kMatrices};
constexpr Primitive kSvdvals{"svdvals", svdvals_gradient, Coupling::kMatrices};
constexpr Primitive kEigh{"eigh", symmetric_gradient, Coupling::kMatrices};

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
