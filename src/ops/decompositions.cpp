#include "primitives/decompositions/decompositions.h"

#include <algorithm>
#include <limits>

#include "array/elements.h"
#include "array/promotion.h"
#include "core/error.h"
#include "ops/families.h"
#include "primitives/complex.h"
#include "primitives/convert.h"
#include "primitives/decompositions/factor.h"
#include "primitives/decompositions/least_squares.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/linalg/matmul.h"
#include "primitives/linalg/matrices.h"
#include "primitives/linalg/structure.h"
#include "primitives/reduce/reduce.h"
#include "primitives/shape/views.h"

namespace nd {
namespace {

enum class QrMode : uint8_t { kReduced, kComplete };
enum class Uplo : uint8_t { kLower, kUpper };
enum class SchurOutput : uint8_t { kReal, kComplex };

constexpr double kEpsilon = std::numeric_limits<double>::epsilon();

NDArray typed_for(const NDArray& a, const NDArray& result) {
  const DType dtype = decomposed_dtype(a.dtype());
  return astype(result, is_complex(result.dtype()) ? complex_for(dtype) : real_for(dtype));
}

Arrays typed_for(const NDArray& a, Arrays results) {
  for (NDArray& result : results) result = typed_for(a, result);
  return results;
}

Arrays qr_op(const NDArray& a, QrMode mode) {
  return typed_for(a, qr(a, mode == QrMode::kComplete));
}

Arrays svd_op(const NDArray& a, bool full) try {
  return typed_for(a, svd(a, full));
} catch (const Error& error) {
  if (error.code() != ErrorCode::kOutOfMemory || !full || a.dim(-1) == a.dim(-2)) throw;
  fail(error.code(), error.what(), "; { fullMatrices: false } gives smaller factors");
}

NDArray svdvals_op(const NDArray& a) { return typed_for(a, svdvals(a)); }

bool reads_lower(const NDArray& a, std::optional<Uplo> uplo) {
  if (!uplo) check_upper_triangle(a, Structure::kSymmetric, "{ uplo: 'L' }", "{ uplo: 'U' }");
  return uplo != Uplo::kUpper;
}

Arrays eigh_op(const NDArray& a, std::optional<Uplo> uplo) {
  return typed_for(a, eigh(a, reads_lower(a, uplo)));
}

NDArray eigvalsh_op(const NDArray& a, std::optional<Uplo> uplo) {
  return typed_for(a, eigvalsh(a, reads_lower(a, uplo)));
}

Arrays eig_op(const NDArray& a) { return typed_for(a, eig(a)); }
NDArray eigvals_op(const NDArray& a) { return typed_for(a, eigvals(a)); }

Arrays schur_op(const NDArray& a, SchurOutput output) {
  return typed_for(a, schur(a, output == SchurOutput::kComplex));
}

NDArray sqrtm_op(const NDArray& a) { return typed_for(a, sqrtm(a)); }
NDArray logm_op(const NDArray& a) { return typed_for(a, logm(a)); }

/// NumPy's usual relative tolerance.
NDArray rounding_level(const NDArray& a, double epsilon) {
  return number(epsilon * static_cast<double>(std::max({a.dim(-2), a.dim(-1), int64_t{0}})));
}

/// In float64, or null if absent. A NaN would pass for a tolerance that nothing meets.
NDArray tolerance(const NDArray& given, const char* name) {
  if (!given) return given;
  if (given.has_data()) {
    for (double value : to_doubles(given)) {
      if (value >= 0) continue;
      fail(ErrorCode::kArgument, "expected ", name, " to be 0 or more, got ", value);
    }
  }
  return astype(given, DType::kFloat64);
}

NDArray pinv_op(const NDArray& a, const NDArray& rcond, const NDArray& rtol) {
  if (rcond && rtol) fail(ErrorCode::kArgument, "give rcond or rtol, not both");
  const NDArray given = rtol ? tolerance(rtol, "rtol") : tolerance(rcond, "rcond");
  return typed_for(a, pinv(a, given ? given : number(1e-15)));
}

NDArray matrix_rank(const NDArray& a, const NDArray& tol, const NDArray& rtol) {
  if (tol && rtol) fail(ErrorCode::kArgument, "give tol or rtol, not both");
  if (a.ndim() < 2) return astype(any(a), DType::kInt32);
  const NDArray s = svdvals(a);
  if (tol) return rank_above(s, tolerance(tol, "tol"));
  const bool is_narrow = real_for(decomposed_dtype(a.dtype())) != DType::kFloat64;
  const double epsilon = is_narrow ? std::numeric_limits<float>::epsilon() : kEpsilon;
  return rank_above(s, cutoff_for(s, rtol ? tolerance(rtol, "rtol") : rounding_level(a, epsilon)));
}

/// NumPy gives none unless A is tall and of full rank, so their number depends on the data.
NDArray residuals_of(const NDArray& a, const NDArray& b, const NDArray& x, const NDArray& rank) {
  const int64_t m = a.dim(-2);
  const int64_t n = a.dim(-1);
  const bool may_be_tall = m > n || m == kUnknown;
  if (inferring()) {
    return NDArray::without_data(DType::kFloat64, batch_of(x) + Shape{may_be_tall ? kUnknown : 0});
  }
  if (may_be_tall && to_doubles(all(equal(rank, integer_number(n))))[0] != 0) {
    return sum(squared_magnitude(b - matmul(a, x)), Dims{-2});
  }
  return NDArray::empty(DType::kFloat64, batch_of(x) + Shape{0});
}

Arrays lstsq(const NDArray& a, const NDArray& b, std::optional<double> rcond) {
  const bool is_vector = b.ndim() == 1;
  if (a.ndim() < 2 || b.ndim() == 0 || !sizes_agree(a.dim(-2), b.dim(is_vector ? 0 : -2))) {
    fail(ErrorCode::kShape, "expected shapes [..., m, n] and [m] or [..., m, k], got ", a.shape(),
         " and ", b.shape());
  }
  // As in NumPy, a negative rcond asks for the machine's precision.
  const NDArray relative = rcond ? tolerance(number(*rcond < 0 ? kEpsilon : *rcond), "rcond")
                                 : rounding_level(a, kEpsilon);
  const NDArray targets = is_vector ? as_columns(b) : b;
  const Arrays solved = least_squares(a, targets, relative);
  const NDArray& x = solved[0];
  const NDArray& s = solved[1];
  const NDArray rank = rank_above(s, cutoff_for(s, relative));
  const DType dtype = decomposed_dtype(result_dtype({a, b}));
  return {astype(is_vector ? squeeze(x, {-1}) : x, dtype),
          astype(residuals_of(a, targets, x, rank), real_for(dtype)), rank,
          astype(s, real_for(dtype))};
}

constexpr Op kOps[] = {
    {"linalg.qr(a: array, mode: 'reduced'|'complete' = 'reduced') "
     "-> q: quotient(a), r: quotient(a)",
     "a = q·r, where q has orthonormal columns and r is upper triangular. A complete q is square.",
     bind<qr_op>, kComplex},
    {"linalg.svd(a: array, fullMatrices: bool = true) "
     "-> u: quotient(a), s: magnitude(a), vh: quotient(a)",
     "a = u·diag(s)·vh, with s descending. With fullMatrices, u and vh are square. For s alone, "
     "use svdvals.",
     bind<svd_op>, kComplex},
    {"linalg.svdvals(a: array) -> s: magnitude(a)", "The singular values, in descending order.",
     bind<svdvals_op>, kComplex},
    {"linalg.eigh(a: array, uplo: 'L'|'U'?) "
     "-> eigenvalues: magnitude(a), eigenvectors: quotient(a)",
     "The ascending eigenvalues of symmetric or Hermitian matrices, and their eigenvectors as "
     "columns. With uplo, only the lower or the upper triangle is read.",
     bind<eigh_op>, kComplex},
    {"linalg.eigvalsh(a: array, uplo: 'L'|'U'?) -> eigenvalues: magnitude(a)",
     "The eigenvalues of eigh alone.", bind<eigvalsh_op>, kComplex},
    {"linalg.eig(a: array) -> eigenvalues: complex(a), eigenvectors: complex(a)",
     "The eigenvalues of any square matrices, in no set order, and their eigenvectors as columns "
     "of "
     "length 1.",
     bind<eig_op>, kComplex},
    {"linalg.eigvals(a: array) -> eigenvalues: complex(a)", "The eigenvalues of eig alone.",
     bind<eigvals_op>, kComplex},
    {"linalg.schur(a: array, output: 'real'|'complex' = 'real') "
     "-> t: output=complex? complex(a) | quotient(a), z: output=complex? complex(a) | quotient(a)",
     "a = z·t·zᴴ, where z is unitary and t is upper triangular. A real t has a 2×2 block for each "
     "pair of complex eigenvalues.",
     bind<schur_op>, kComplex | kNoGradient},
    {"linalg.sqrtm(a: array) -> root: quotient(a)",
     "The principal square root of matrices. If one has a negative eigenvalue, a must be complex.",
     bind<sqrtm_op>, kComplex},
    {"linalg.logm(a: array) -> y: quotient(a)",
     "The principal logarithm of matrices. If one has a negative eigenvalue, a must be complex.",
     bind<logm_op>, kComplex},
    {"linalg.lstsq(a: array, b: array, rcond: float?) "
     "-> x: quotient(a, b), residuals: magnitude(a, b), rank: int32, s: magnitude(a, b)",
     "The least-squares solution of least norm. Singular values up to rcond times the largest "
     "count as 0. The sums of squared residuals are empty unless a is tall and of full rank.",
     bind<lstsq>, kComplex},
    {"linalg.pinv(a: array, rcond: array?, *, rtol: array?) -> inverse: quotient(a)",
     "The pseudo-inverse. Singular values up to rcond (or rtol; 1e-15 by default) times the "
     "largest count as 0.",
     bind<pinv_op>, kComplex},
    {"linalg.matrixRank(a: array, tol: array?, *, rtol: array?) -> rank: int32",
     "How many singular values exceed tol, or else rtol (by default max(m, n)·eps) times the "
     "largest.",
     bind<matrix_rank>, kComplex},
};

}  // namespace

std::span<const Op> decomposition_ops() { return kOps; }

}  // namespace nd
