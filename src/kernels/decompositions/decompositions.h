#pragma once

#include <cstddef>

// Each factors one matrix. All matrices are contiguous, in C order, and k is min(m, n). A result
// that is null is not computed.
namespace nd::kernels {

enum class Outcome { kFactored, kNotFinite, kNoConvergence, kSingular, kNotReal };

/// A = Q·R for A of m×n, Q of m×inner and R of inner×n, where inner is k or m.
Outcome factor_qr(const double* a, size_t m, size_t n, size_t inner, double* q, double* r);

/// A = U·diag(s)·Vh, with k values in descending order. U is m×k and Vh k×n, or both are square if
/// `full`. They are null together.
Outcome factor_svd(const double* a, size_t m, size_t n, bool full, double* u, double* s,
                   double* vh);

/// A = V·diag(w)·Vᵀ, with w ascending, for the symmetric matrix that has A's lower or upper
/// triangle. n is above zero.
Outcome factor_symmetric(const double* a, size_t n, bool lower, double* w, double* v);

/// n is above zero. An element has one part if it is real, and two if it is complex.
struct SquareMatrix {
  const double* data;
  size_t n;
  size_t parts;
};

/// A·V = V·diag(w), both complex. A column of V has length 1, and its largest element is positive.
Outcome factor_eigen(SquareMatrix a, double* w, double* v);

/// A = Z·T·Zᴴ, in results whose elements have that many parts, and no fewer than A's.
Outcome factor_schur(SquareMatrix a, size_t parts, double* t, double* z);

enum class MatrixFunction { kSquareRoot, kLogarithm };

/// The principal value, whose elements have as many parts as A's. `epsilon` is their precision: the
/// root takes an eigenvalue that only rounding has made negative for 0.
Outcome matrix_function(MatrixFunction function, SquareMatrix a, double epsilon, double* out);

}  // namespace nd::kernels
