// Matrix products, solvers and decompositions.
#include <cmath>

#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"
#include "ops/checks.h"
#include "ops/registry/call.h"
#include "ops/tensorflow/families.h"
#include "ops/tensorflow/gradient_rules.h"
#include "primitives/complex.h"
#include "primitives/convert.h"
#include "primitives/decompositions/factor.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/linalg/matmul.h"
#include "primitives/linalg/matrices.h"
#include "primitives/shape/diagonals.h"
#include "primitives/shape/join.h"
#include "primitives/shape/views.h"
#include "program/trace.h"

namespace nd::tensorflow {
namespace {

NDArray matrices(const NDArray& x, bool is_adjoint = false) {
  if (x.ndim() < 2) fail(ErrorCode::kShape, "expected matrices [..., m, n], got ", x.shape());
  return is_adjoint ? adjoint(x) : x;
}

NDArray batch_product(const NDArray& x, const NDArray& y, bool adj_x, bool adj_y,
                      std::optional<DType> given) {
  const DType dtype = given.value_or(x.dtype());
  return matmul(matrices(astype(x, dtype), adj_x), matrices(astype(y, dtype), adj_y));
}

NDArray product(const NDArray& a, const NDArray& b, bool transpose_a, bool transpose_b) {
  require_axes_of("a", a, 2, "[m, n]");
  require_axes_of("b", b, 2, "[m, n]");
  return batch_product(transpose_a ? matrix_transpose(a) : a, transpose_b ? matrix_transpose(b) : b,
                       false, false, {});
}

NDArray inverse(const NDArray& a, bool adjoint) { return call("inv", {matrices(a, adjoint)}); }

NDArray solve(const NDArray& a, const NDArray& b, bool adjoint) {
  return call("solve", {matrices(a, adjoint), matrices(b)});
}

NDArray solve_triangular(const NDArray& a, const NDArray& b, bool lower, bool is_adjoint) {
  return call("triangular_solve", {matrices(a, is_adjoint), b}, {{"lower", lower != is_adjoint}});
}

NDArray conjugate_transpose(const NDArray& x, const Dims& axes) { return conj(permute(x, axes)); }

/// The fast way is by the normal equations. The other has no regulariser.
NDArray solve_least_squares(const NDArray& a, const NDArray& b, double regularizer, bool fast) {
  const NDArray transposed = matrices(a, true);
  if (!fast) {
    const double epsilon = 2 / largest_exact_integer(a.dtype());
    return matmul(call("pinv", {a, epsilon * static_cast<double>(diagonal_length(a))}),
                  matrices(b));
  }
  const bool is_tall = a.dim(-2) >= a.dim(-1);
  const NDArray gram = is_tall ? matmul(transposed, a) : matmul(a, transposed);
  const NDArray ridge =
      embed_diagonal(scalar(regularizer, a.dtype()), {gram.dim(-1), gram.dim(-1)});
  const NDArray x =
      call("cholesky_solve", {call("cholesky", {gram + ridge}, {{"upper", false}}),
                              is_tall ? matmul(transposed, matrices(b)) : matrices(b)});
  return is_tall ? x : matmul(transposed, x);
}

/// A matrix that is not positive definite gives NaN, and leaves the others of its batch alone.
NDArray factor_or_nan(const NDArray& a) try {
  return call("cholesky", {a}, {{"upper", false}});
} catch (const Error& error) {
  if (error.code() != ErrorCode::kSingular) throw;
  if (a.ndim() == 2) return call("tril", {a * NAN});
  Arrays factors = unstack(a, 0);
  for (NDArray& factor : factors) factor = factor_or_nan(factor);
  return stack(factors, 0);
}

/// Only the lower triangle is read, but TensorFlow shares the gradient between the two.
constexpr Traits kSymmetricTraits{"symmetric"};
constexpr Mark kSymmetric{kSymmetricTraits,
                          [](const Backward& b) { return (b.grad() + adjoint(b.grad())) * 0.5; }};

NDArray cholesky(const NDArray& a) {
  const Untraced untraced({a});
  return factor_or_nan(with_rule(kSymmetric, {a}, a));
}

Arrays qr(const NDArray& a, bool full) {
  return call_many("qr", {a, full ? "complete" : "reduced"});
}

NDArray not_computed(const NDArray& a) { return filled({0}, 0.0, a.dtype()); }

Arrays svd(const NDArray& a, bool compute_uv, bool full) {
  if (!compute_uv)
    return {astype(call("svdvals", {a}), a.dtype()), not_computed(a), not_computed(a)};
  const Arrays factors = call_many("svd", {a, full});
  return {astype(factors[1], a.dtype()), factors[0], adjoint(factors[2])};
}

Arrays eigh(const NDArray& a, bool compute_v) {
  const Arrays factors = call_many(compute_v ? "eigh" : "eigvalsh", {a, "L"});
  return {astype(factors[0], a.dtype()), compute_v ? factors[1] : not_computed(a)};
}

constexpr const char* kSigns = "Vectors may differ from TensorFlow's in sign or phase.";

constexpr Op kOps[] = {
    {"tf.MatMul(a: array, b: array, *, transpose_a: bool = false, transpose_b: bool = false) "
     "-> product: a",
     "", bind<product>, kAnySizes | kComplex, "matmul"},
    {"tf.BatchMatMulV3(x: array, y: array, *, adj_x: bool = false, adj_y: bool = false, "
     "Tout: dtype?) -> output: Tout | x",
     "", bind<batch_product>, kAnySizes | kComplex, "matmul"},
    {"tf.MatrixInverse(input: array, *, adjoint: bool = false) -> output: input", "", bind<inverse>,
     kAnySizes | kComplex, "inv"},
    {"tf.MatrixSolve(matrix: array, rhs: array, *, adjoint: bool = false) -> output: matrix", "",
     bind<solve>, kAnySizes | kComplex, "solve"},
    {"tf.MatrixTriangularSolve(matrix: array, rhs: array, *, lower: bool = true, adjoint: bool = "
     "false) -> output: matrix",
     "", bind<solve_triangular>, kAnySizes | kComplex, "triangular_solve"},
    {"tf.ConjugateTranspose(x: array, perm: ints) -> y: x", "", bind<conjugate_transpose>,
     kAnySizes | kComplex, "transpose"},
    {"tf.MatrixSolveLs(matrix: array, rhs: array, l2_regularizer: float, *, fast: bool = true) "
     "-> output: matrix",
     "", bind<solve_least_squares>, kComplex, "lstsq"},
    {"tf.Cholesky(input: array) -> output: input", "", bind<cholesky>, kAnySizes | kComplex,
     "cholesky"},
    {"tf.Qr(input: array, *, full_matrices: bool = false) -> q: input, r: input", "", bind<qr>,
     kAnySizes | kComplex, "qr"},
    {"tf.Svd(input: array, *, compute_uv: bool = true, full_matrices: bool = false) "
     "-> s: input, u: input, v: input",
     kSigns, bind<svd>, kAnySizes | kComplex, "svd"},
    {"tf.SelfAdjointEigV2(input: array, *, compute_v: bool = true) -> e: input, v: input", kSigns,
     bind<eigh>, kAnySizes | kComplex, "eigh"},
};

}  // namespace

std::span<const Op> linalg_ops() { return kOps; }

}  // namespace nd::tensorflow
