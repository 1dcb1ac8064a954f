#include "array/elements.h"
#include "core/error.h"
#include "kernels/complex/decompositions.h"
#include "primitives/complex.h"
#include "primitives/decompositions/decompositions.h"
#include "primitives/decompositions/factor.h"
#include "primitives/decompositions/ties.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/elementwise/logic.h"
#include "primitives/elementwise/selection.h"
#include "primitives/gradients/zero_cotangents.h"
#include "primitives/index/sequence.h"
#include "primitives/linalg/matmul.h"
#include "primitives/linalg/matrices.h"
#include "primitives/reduce/reduce.h"
#include "primitives/shape/diagonals.h"
#include "primitives/shape/join.h"
#include "primitives/shape/views.h"

// The singular value and symmetric eigenvalue decompositions. Second derivatives of a value pass
// through its vector too.
namespace nd {
namespace {

/// How a change of the orthonormal columns turns them among themselves: Xᴴ·dX - dXᴴ·X, halved.
NDArray turning(const NDArray& vectors, const NDArray& change) {
  const NDArray product = transposed_times(vectors, change);
  return (product - adjoint(product)) * 0.5;
}

/// The diagonal of a complex turning changes only phases, to which no cotangent answers: see
/// phases_of().
NDArray over_gaps(const NDArray& turns, const NDArray& values) {
  const NDArray others = is_complex(turns.dtype()) ? tril(turns, -1) + triu(turns, 1) : turns;
  return divide_or_zero(others, gaps_between(values));
}

/// [..., 1, k]: the phase of each column's largest element. Taking that out, by steps that a tape
/// sees, makes complex vectors a function of the matrix, whose gradient suits any loss.
NDArray phases_of(const NDArray& vectors) {
  const NDArray rows = as_columns(iota(vectors.dim(-2), DType::kInt32));
  const NDArray is_largest = equal(rows, argmax(abs(vectors.alias()), -2, true));
  return sign(sum(only_where(is_largest, vectors), Dims{-2}, true));
}

bool has_phases(const NDArray& vectors) {
  return is_complex(vectors.dtype()) && !inferring() && vectors.size() > 0;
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

/// The part of a change of singular vectors that leaves their span, over the singular values.
NDArray leaving(const NDArray& vectors, const NDArray& change, const NDArray& s) {
  return divide_or_zero(change - matmul(vectors, transposed_times(vectors, change)), as_rows(s));
}

NDArray svd_gradient(const Backward& b, DType given) {
  const NDArray& s = b.output(1);
  const int64_t k = s.dim(-1);
  const std::string refusal =
      text("the full singular vectors of matrices ", b.input().shape(),
           " are not unique, so they have no gradient: use { fullMatrices: false }");
  refuse_use_beyond(b, 0, -1, k, refusal);
  refuse_use_beyond(b, 2, -2, k, refusal);
  const NDArray u = columns_of(b.output(0), 0, k);
  const NDArray v = adjoint(top_rows(b.output(2), k));
  if (!b.grad(0) && !b.grad(2)) return through_values(b, 1, u, v);

  NDArray left = u * as_rows(grad_or_zeros(b, 1));
  const NDArray du = columns_of(grad_or_zeros(b, 0), 0, k);
  const NDArray dv = adjoint(top_rows(grad_or_zeros(b, 2), k));
  const NDArray of_u = turning(u, du);
  const NDArray of_v = turning(v, dv);
  // Two quotients, since a difference of squares could overflow.
  left = left + matmul(u, over_gaps(of_u + of_v, s) +
                              divide_or_zero(of_u - of_v, as_rows(s) + as_columns(s)));
  if (u.dim(-2) > k) left = left + leaving(u, du, s);
  // The longer vectors of a zero value are as arbitrary as those of a repeated one.
  const Ambiguous ambiguous(b, s, given);
  const NDArray of_longer = logical_or(ambiguous.repeated, ambiguous.zero);
  left = left + (nan_where_used(b, 0, false, u.dim(-2) > k ? of_longer : ambiguous.repeated) +
                 nan_where_used(b, 2, true, v.dim(-2) > k ? of_longer : ambiguous.repeated));
  const NDArray gradient = times_transposed(left, v);
  return v.dim(-2) > k ? gradient + times_transposed(u, leaving(v, dv, s)) : gradient;
}

NDArray through_eigenvectors(const Backward& b, DType given) {
  const NDArray& w = b.output(0);
  const NDArray& v = b.output(1);
  const NDArray left = v * as_rows(grad_or_zeros(b, 0)) +
                       matmul(v, over_gaps(turning(v, b.grad(1)), w)) +
                       nan_where_used(b, 1, false, Ambiguous(b, w, given).repeated);
  return times_transposed(left, v);
}

struct Svd {
  enum class Vectors : uint8_t { kNone, kReduced, kFull };

  static constexpr Traits traits = with_complex(on_matrices("svd"));
  DType given;
  Vectors vectors;

  Types infer(ArraySpan inputs) const {
    const NDArray& a = inputs[0];
    const int64_t k = diagonal_length(a);
    if (vectors == Vectors::kNone) return factor_types(a, {Shape{k}});
    const bool full = vectors == Vectors::kFull;
    return factor_types(
        a, {{a.dim(-2), full ? a.dim(-2) : k}, {k}, {full ? a.dim(-1) : k, a.dim(-1)}});
  }
  void eval(ArraySpan inputs, ArraySpan outs) const {
    const int64_t m = inputs[0].dim(-2);
    const int64_t n = inputs[0].dim(-1);
    const auto factor = is_complex(given) ? kernels::complex::factor_svd : kernels::factor_svd;
    factor_each(inputs[0], outs, [&](const double* matrix, double* const* results) {
      if (vectors == Vectors::kNone)
        return factor(matrix, m, n, false, nullptr, results[0], nullptr);
      return factor(matrix, m, n, vectors == Vectors::kFull, results[0], results[1], results[2]);
    });
  }
  NDArray vjp(const Backward& b) const {
    if (vectors != Vectors::kNone) return svd_gradient(b, given);
    const Arrays factors = apply_many(Svd{given, Vectors::kReduced}, {b.input()});
    return through_values(b, 0, factors[0], adjoint(factors[2]));
  }
};

struct Eigh {
  static constexpr Traits traits = with_complex(on_matrices("eigh"));
  DType given;
  bool reads_lower;
  bool has_vectors;

  Types infer(ArraySpan inputs) const {
    const int64_t n = square_size(inputs[0]);
    return has_vectors ? factor_types(inputs[0], {{n}, {n, n}})
                       : factor_types(inputs[0], {Shape{n}});
  }
  void eval(ArraySpan inputs, ArraySpan outs) const {
    factor_each(inputs[0], outs, [&](const double* matrix, double* const* results) {
      const auto factor =
          is_complex(given) ? kernels::complex::factor_hermitian : kernels::factor_symmetric;
      return factor(matrix, inputs[0].dim(-1), reads_lower, results[0], results[1]);
    });
  }
  NDArray vjp(const Backward& b) const {
    const NDArray v =
        has_vectors ? b.output(1) : apply_many(Eigh{given, reads_lower, true}, {b.input()})[1];
    const NDArray gradient =
        has_vectors && b.grad(1) ? through_eigenvectors(b, given) : through_values(b, 0, v, v);
    // An element off the diagonal stands for its mirror image too.
    return reads_lower ? tril(gradient) + tril(gradient, -1) : triu(gradient) + triu(gradient, 1);
  }
};

Arrays factor_symmetric(const NDArray& a, bool lower, bool with_vectors) {
  square_size(a);
  return apply_many(Eigh{a.dtype(), lower, with_vectors}, {float64_matrices(a)});
}

}  // namespace

Arrays svd(const NDArray& a, bool full) {
  Arrays factors = apply_many(Svd{a.dtype(), full ? Svd::Vectors::kFull : Svd::Vectors::kReduced},
                              {float64_matrices(a)});
  if (!has_phases(a)) return factors;
  const int64_t k = diagonal_length(a);
  const NDArray phases = conj(phases_of(columns_of(factors[0], 0, k)));
  const auto turned = [&](const NDArray& x) {
    return concat({columns_of(x, 0, k) * phases, columns_of(x, k, x.dim(-1) - k)}, -1);
  };
  return {turned(factors[0]), factors[1], adjoint(turned(adjoint(factors[2])))};
}

NDArray svdvals(const NDArray& a) {
  return apply(Svd{a.dtype(), Svd::Vectors::kNone}, {float64_matrices(a)});
}

Arrays eigh(const NDArray& a, bool lower) {
  Arrays factors = factor_symmetric(a, lower, true);
  if (has_phases(a)) factors[1] = factors[1] * conj(phases_of(factors[1]));
  return factors;
}

NDArray eigvalsh(const NDArray& a, bool lower) { return factor_symmetric(a, lower, false)[0]; }

}  // namespace nd
