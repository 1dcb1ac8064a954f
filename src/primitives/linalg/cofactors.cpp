#include "primitives/linalg/cofactors.h"

#include "array/apply.h"
#include "array/elements.h"
#include "kernels/linalg/cofactors.h"
#include "primitives/convert.h"
#include "primitives/decompositions/decompositions.h"
#include "primitives/decompositions/factor.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/selection.h"
#include "primitives/linalg/determinant.h"
#include "primitives/linalg/matmul.h"
#include "primitives/linalg/matrices.h"
#include "primitives/reduce/scan.h"
#include "primitives/shape/diagonals.h"
#include "primitives/shape/views.h"

namespace nd {
namespace {

constexpr Traits kCurvatureTraits{"the second derivative of det at a singular matrix"};
constexpr Mark kCurvature{kCurvatureTraits};

/// With A = U·S·Vh, a change H of S changes its cofactors by diag(P·diag(H)) - P∘Hᵀ. P[i, j] is
/// the product of the singular values other than i and j, so it is 0 unless one is the last.
NDArray cofactors_gradient(const Backward& b) {
  const int64_t n = b.input().dim(-1);
  const Arrays factors = svd(only_where(b.input(1), b.input().alias()), false);
  const NDArray& u = factors[0];
  const NDArray& vh = factors[2];
  const NDArray s = columns_of(as_rows(factors[1]), 0, n - 1);
  const NDArray others =
      cumprod(s, -1, {.exclusive = true}) * cumprod(s, -1, {.exclusive = true, .reverse = true});
  Dims starts = Dims::filled(u.ndim(), 0);
  starts[u.ndim() - 2] = n - 1;
  const NDArray last_row = embed(others, starts, Dims::filled(u.ndim(), 1), u.shape());
  const NDArray p = last_row + matrix_transpose(last_row);

  const NDArray h = times_transposed(transposed_times(u, b.grad().alias()), vh);
  const NDArray along_diagonal = squeeze(matmul(p, as_columns(diagonal(h))), {-1});
  const NDArray change = embed_diagonal(along_diagonal, u.shape()) - p * matrix_transpose(h);
  const NDArray signs = expand_dims(sign(determinant(u) * determinant(vh)), {-2, -1});
  const NDArray gradient = only_where(b.input(1), matmul(matmul(u, change), vh) * signs);
  return with_rule(kCurvature, {b.input(), b.grad()}, gradient);
}

/// The inputs are the matrices, and a bool [..., 1, 1] for each.
struct SingularCofactors {
  static constexpr Traits traits{.name = "det's cofactors", .batching = Batching::kLeading};

  Type infer(ArraySpan inputs) const { return {DType::kFloat64, inputs[0].shape()}; }
  void eval(ArraySpan inputs, const NDArray& out) const {
    write_elements(number(0), out);
    const NDArray matrices = copy_elements(inputs[0], DType::kFloat64);
    const std::vector<double> flags = to_doubles(inputs[1]);
    const auto n = static_cast<size_t>(out.dim(-1));
    for (size_t i = 0; i < flags.size(); ++i) {
      if (flags[i] == 0) continue;
      kernels::singular_cofactors(matrices.data<double>() + i * n * n, n,
                                  out.data<double>() + i * n * n);
    }
  }
  NDArray vjp(const Backward& b) const { return cofactors_gradient(b); }
};

}  // namespace

NDArray singular_cofactors(const NDArray& a, const NDArray& is_singular) {
  return apply(SingularCofactors{}, {a, is_singular});
}

}  // namespace nd
