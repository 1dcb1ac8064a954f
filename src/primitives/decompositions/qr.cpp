#include "core/error.h"
#include "kernels/complex/decompositions.h"
#include "primitives/complex.h"
#include "primitives/decompositions/decompositions.h"
#include "primitives/decompositions/factor.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/linalg/matmul.h"
#include "primitives/linalg/matrices.h"
#include "primitives/linalg/triangular_solve.h"
#include "primitives/shape/diagonals.h"
#include "primitives/shape/join.h"

namespace nd {
namespace {

/// The gradient for A = Q·R, where R is square.
NDArray tall_gradient(const NDArray& q, const NDArray& r, const NDArray& dq, const NDArray& dr) {
  const NDArray mixed = times_transposed(r, dr) - transposed_times(dq, q);
  const NDArray below = tril(mixed, -1);
  const NDArray symmetric = below + band(real(mixed), 0, 0) + adjoint(below);
  const NDArray scaled = adjoint(dq + matmul(q, symmetric));
  return adjoint(triangular_solve(r, scaled, Triangle::kUpper));
}

NDArray qr_gradient(const Backward& b) {
  const int64_t k = diagonal_length(b.input());
  refuse_use_beyond(b, 0, -1, k,
                    text("the complete Q of matrices ", b.input().shape(),
                         " is not unique, so it has no gradient: use mode 'reduced'"));
  const NDArray q = columns_of(b.output(0), 0, k);
  const NDArray dq = columns_of(grad_or_zeros(b, 0), 0, k);
  const NDArray r = top_rows(b.output(1), k);
  const NDArray dr = top_rows(grad_or_zeros(b, 1), k);
  const int64_t extra = r.dim(-1) - k;
  if (extra == 0) return tall_gradient(q, r, dq, dr);

  // The first k columns decide Q, and the rest of R is Qᵀ times the rest of A.
  const NDArray rest = columns_of(dr, k, extra);
  const NDArray whole_dq = dq + times_transposed(columns_of(b.input(), k, extra), rest);
  const NDArray leading = tall_gradient(q, columns_of(r, 0, k), whole_dq, columns_of(dr, 0, k));
  return concat({leading, matmul(q, rest)}, -1);
}

struct Qr {
  static constexpr Traits traits = with_complex(on_matrices("qr"));
  bool is_complete;

  Types infer(ArraySpan inputs) const {
    const NDArray& a = inputs[0];
    const int64_t inner = is_complete ? a.dim(-2) : diagonal_length(a);
    return factor_types(a, {{a.dim(-2), inner}, {inner, a.dim(-1)}});
  }
  void eval(ArraySpan inputs, ArraySpan outs) const {
    const NDArray& a = inputs[0];
    factor_each(a, outs, [&](const double* matrix, double* const* results) {
      const auto factor = is_complex(a.dtype()) ? kernels::complex::factor_qr : kernels::factor_qr;
      return factor(matrix, a.dim(-2), a.dim(-1), outs[0].dim(-1), results[0], results[1]);
    });
  }
  NDArray vjp(const Backward& b) const { return qr_gradient(b); }
};

}  // namespace

Arrays qr(const NDArray& a, bool complete) {
  return apply_many(Qr{complete}, {float64_matrices(a)});
}

}  // namespace nd
