#include "primitives/decompositions/least_squares.h"

#include <algorithm>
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

// These have gradient rules of their own, because the SVD's fails where singular values repeat.
namespace nd {
namespace {

/// The gradient for A, given that for its pseudo-inverse P, while the rank stays the same.
NDArray through_pinv(const NDArray& a, const NDArray& p, const NDArray& dp) {
  // The square products below are of the smaller size only if A is tall.
  if (a.dim(-2) < a.dim(-1)) {
    return adjoint(through_pinv(adjoint(a), adjoint(p), adjoint(dp)));
  }
  const NDArray mixed = times_transposed(dp, p);
  const NDArray of_columns = times_transposed(transposed_times(dp, p), p);
  const NDArray of_rows = transposed_times(p, adjoint(mixed));
  return of_columns - matmul(a, matmul(p, of_columns)) + of_rows - matmul(of_rows, matmul(p, a)) -
         transposed_times(p, mixed);
}

NDArray pinv_gradient(const Backward& b) {
  return b.index() == 0 ? through_pinv(b.input(), b.output(), b.grad()) : NDArray();
}

NDArray solution_gradient(const Backward& b) {
  if (b.index() == 2) return {};
  const NDArray p = pinv(b.input(0), b.input(2));
  if (b.index() == 1) return transposed_times(p, b.grad());
  return through_pinv(b.input(0), p, times_transposed(b.grad(), b.input(1)));
}

constexpr Traits kPinvTraits{"pinv", Coupling::kMatrices};
constexpr Traits kLstsqTraits{"lstsq", Coupling::kMatrices};
constexpr Mark kPinv{kPinvTraits, pinv_gradient};
constexpr Mark kLstsq{kLstsqTraits, solution_gradient};

/// V·S⁺·C. No tape follows an alias.
NDArray finish_solve(const Arrays& factors, const NDArray& rcond, const NDArray& c) {
  const NDArray s = factors[1].alias();
  const NDArray cutoff = as_columns(cutoff_for(s, rcond.alias()));
  // The last term is 0, or NaN for a value that has overflowed and would drop all the others.
  const NDArray divisors = where(less_equal(s, cutoff), number(INFINITY), s) + s * 0;
  return transposed_times(factors[2].alias(), c / as_columns(divisors));
}

}  // namespace

NDArray cutoff_for(const NDArray& s, const NDArray& rcond) {
  return max_or_zero(s, {-1}, false) * rcond;
}

NDArray rank_above(const NDArray& s, const NDArray& cutoff) {
  verify({s}, [](ArraySpan values) {
    if (std::ranges::all_of(to_doubles(values[0]), [](double x) { return x < INFINITY; })) return;
    fail(ErrorCode::kArgument, "expected finite matrices, got NaN, an infinity or a singular ",
         "value beyond float64");
  });
  return sum_in(DType::kInt32, greater(s, as_columns(cutoff)), Dims{-1}, false);
}

NDArray pinv(const NDArray& a, const NDArray& rcond) {
  const NDArray matrices = float64_matrices(a);
  const Arrays factors = svd(matrices.alias(), false);
  return with_rule(kPinv, {matrices, rcond}, finish_solve(factors, rcond, adjoint(factors[0])));
}

Arrays least_squares(const NDArray& a, const NDArray& b, const NDArray& rcond) {
  const NDArray matrices = float64_matrices(a);
  const NDArray targets = float64_matrices(b);
  const Arrays factors = svd(matrices, false);
  const NDArray projected = transposed_times(factors[0].alias(), targets.alias());
  const NDArray x = finish_solve(factors, rcond, projected);
  return {with_rule(kLstsq, {matrices, targets, rcond}, x), factors[1]};
}

}  // namespace nd
