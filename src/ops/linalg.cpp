#include "array/elements.h"
#include "array/promotion.h"
#include "core/error.h"
#include "ops/families.h"
#include "ops/overflow.h"
#include "primitives/complex.h"
#include "primitives/convert.h"
#include "primitives/elementwise/function.h"
#include "primitives/linalg/cholesky.h"
#include "primitives/linalg/determinant.h"
#include "primitives/linalg/expm.h"
#include "primitives/linalg/lu.h"
#include "primitives/linalg/matmul.h"
#include "primitives/linalg/matrices.h"
#include "primitives/linalg/permute_rows.h"
#include "primitives/linalg/solve.h"
#include "primitives/linalg/structure.h"
#include "primitives/shape/diagonals.h"
#include "primitives/shape/views.h"

namespace nd {
namespace {

DType float_result(ArraySpan arrays) { return integers_as_float64(result_dtype(arrays)); }

/// x in a dtype that the kernels have.
NDArray widened(const NDArray& x) { return astype(x, widen_half(float_result({x}))); }

Triangle triangle_of(bool upper) { return upper ? Triangle::kUpper : Triangle::kLower; }

bool reads_upper(const NDArray& a, std::optional<bool> upper, Structure structure) {
  if (!upper) check_upper_triangle(a, structure, "{ upper: false }", "{ upper: true }");
  return upper.value_or(false);
}

/// The arguments of a solver as matrices of one dtype that the kernels have.
class System {
 public:
  System(const NDArray& matrices, const NDArray& right)
      : dtype_(float_result({matrices, right})), is_vector_(right.ndim() == 1) {
    const int64_t n = square_size(matrices);
    if (right.ndim() == 0 || !sizes_agree(right.dim(is_vector_ ? 0 : -2), n)) {
      fail(ErrorCode::kShape, "expected b to be [n] or [..., n, k] for matrices ", matrices.shape(),
           ", got ", right.shape());
    }
    a = astype(matrices, widen_half(dtype_));
    b = astype(is_vector_ ? expand_dims(right, {1}) : right, widen_half(dtype_));
  }

  /// The solution in the form that the arguments had.
  NDArray finish(const NDArray& x) const {
    return astype(is_vector_ ? squeeze(x, {-1}) : x, dtype_);
  }

  NDArray a;
  NDArray b;

 private:
  DType dtype_;
  bool is_vector_;
};

NDArray solve_general(const NDArray& a, const NDArray& b) {
  const System system(a, b);
  return system.finish(solve(system.a, system.b));
}

NDArray solve_triangular(const NDArray& a, const NDArray& b, std::optional<bool> lower,
                         bool transpose, bool unit_diagonal) {
  const System system(a, b);
  if (!lower) {
    check_upper_triangle(a, unit_diagonal ? Structure::kPackedFactors : Structure::kTriangular,
                         "{ lower: true }", "{ lower: false }");
  }
  return system.finish(triangular_solve(transpose ? matrix_transpose(system.a) : system.a, system.b,
                                        triangle_of(lower.value_or(true) == transpose),
                                        unit_diagonal ? Diagonal::kUnit : Diagonal::kStored));
}

NDArray lu_solve(const NDArray& factors, const NDArray& p, const NDArray& b) {
  const System system(factors, b);
  const NDArray permuted = permute_rows(system.b, as_row_order(p, factors), false);
  const NDArray half = triangular_solve(system.a, permuted, Triangle::kLower, Diagonal::kUnit);
  return system.finish(triangular_solve(system.a, half, Triangle::kUpper));
}

NDArray cholesky_solve(const NDArray& factor, const NDArray& b, std::optional<bool> upper) {
  const System system(factor, b);
  const NDArray lower =
      reads_upper(factor, upper, Structure::kTriangular) ? adjoint(system.a) : system.a;
  const NDArray half = triangular_solve(lower, system.b, Triangle::kLower);
  return system.finish(triangular_solve(adjoint(lower), half, Triangle::kUpper));
}

Arrays lu_unpack(const NDArray& factors, const NDArray& p) {
  const DType dtype = float_result({factors});
  const NDArray order = as_row_order(p, factors);
  const int64_t n = square_size(factors);
  const NDArray identity = embed_diagonal(scalar(1, widen_half(dtype)), {n, n});
  return {astype(permute_rows(identity, order, true), dtype), astype(unit_lower(factors), dtype),
          astype(triu(factors), dtype)};
}

NDArray inv(const NDArray& a) { return astype(inverse(widened(a)), float_result({a})); }

NDArray det(const NDArray& a) { return astype(determinant(widened(a)), float_result({a})); }

Arrays slogdet(const NDArray& a) {
  Arrays results = log_determinant(widened(a));
  results[0] = astype(results[0], float_result({a}));
  results[1] = astype(results[1], real_for(float_result({a})));
  return results;
}

NDArray cholesky_factor(const NDArray& a, std::optional<bool> upper) {
  const Triangle triangle = triangle_of(reads_upper(a, upper, Structure::kSymmetric));
  return astype(cholesky(widened(a), triangle), float_result({a}));
}

NDArray matrix_exponential(const NDArray& a) {
  if (is_complex(a.dtype())) {
    square_size(a);
    return from_real_blocks(matrix_exponential(to_real_blocks(a)));
  }
  return astype(expm(astype(a, DType::kFloat64)), float_result({a}));
}

NDArray matrix_power(const NDArray& a, int64_t n) {
  square_size(a);
  if (n == 0) return embed_diagonal(scalar(1, a.dtype()), a.shape());
  if (n < 0 && !is_inexact(a.dtype())) {
    fail(ErrorCode::kDType, "expected float matrices for a negative power, got ", a.dtype());
  }
  NDArray square = astype(a, widen_half(a.dtype()));
  if (n < 0) square = inverse(square);
  NDArray product;
  for (int64_t rest = n; rest != 0; rest /= 2) {
    if (rest % 2 != 0) product = product ? matmul(product, square) : square;
    if (rest / 2 != 0) square = matmul(square, square);
  }
  return astype(product, a.dtype());
}

constexpr Op kOps[] = {
    {"linalg.lu(a: array, *, indexDtype: dtype = int32, allowSingular: bool = false) "
     "-> lu: a, p: indexDtype",
     "LU factorisation with partial pivoting: U on and above the diagonal, L below it, and row i "
     "of L·U is row p[i] of a.",
     bind<lu>, kComplex, "", R"({"inputs":["a"],"iArgs":["indexDtype"]})"},
    {"linalg.luUnpack(lu: array, p: indices) -> P: quotient(lu), L: quotient(lu), U: quotient(lu)",
     "The results of lu as three matrices, with a = P·L·U.", bind<lu_unpack>, kComplex},
    {"linalg.luSolve(lu: array, p: indices, b: array) -> x: quotient(lu, b)",
     "Solves a·x = b from the results of lu(a).", bind<lu_solve>, kComplex},
    {"linalg.solve(a: array, b: array) -> x: quotient(a, b)",
     "Solves a·x = b, where b is one vector [n] or matrices [..., n, k].", bind<solve_general>,
     kComplex},
    {"linalg.triangularSolve(a: array, b: array, *, lower: bool?, transpose: bool = false, "
     "unitDiagonal: bool = false) -> x: quotient(a, b)",
     "Solves a·x = b, or aᵀ·x = b, for a lower triangular a. If lower is given, only that triangle "
     "of a, or the upper one, is read.",
     bind<solve_triangular>, kComplex},
    {"linalg.cholesky(a: array, *, upper: bool?) -> factor: quotient(a)",
     "L with a = L·Lᴴ, for a symmetric (Hermitian), positive definite a; or with upper, U with a = "
     "Uᴴ·U. If "
     "upper is given, only that triangle of a is read.",
     bind<cholesky_factor>, kComplex},
    {"linalg.choleskySolve(factor: array, b: array, *, upper: bool?) "
     "-> x: quotient(factor, b)",
     "Solves a·x = b from the result of cholesky(a).", bind<cholesky_solve>, kComplex},
    {"linalg.inv(a: array) -> y: quotient(a)", "The inverse of each matrix.", bind<inv>, kComplex,
     "matrix_inverse"},
    {"linalg.det(a: array) -> y: quotient(a)", "The determinant of each matrix.", bind<det>,
     kComplex, "matrix_determinant"},
    {"linalg.slogdet(a: array) -> sign: quotient(a), logabsdet: magnitude(a)",
     "The determinant's sign and the logarithm of its magnitude: 0 and -Infinity if a is singular.",
     bind<slogdet>, kComplex},
    {"linalg.expm(a: array) -> y: quotient(a)", "The matrix exponential.", bind<matrix_exponential>,
     kComplex},
    {"linalg.matrixPower(a: array, n: int, *, overflow) -> y: a",
     "Each matrix to a whole power, which may be negative for floats.",
     bind_checked<matrix_power, kEstimated>, kComplex},
};

}  // namespace

std::span<const Op> linalg_ops() { return kOps; }

}  // namespace nd
