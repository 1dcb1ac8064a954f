#pragma once

#include <cstddef>

// Each factors one matrix. All matrices are contiguous, in C order, and k is min(m, n). A result
// that is null is not computed.
namespace nd::kernels {

enum class Outcome { kFactored, kNotFinite, kNoConvergence };

/// A = Q·R for A of m×n, Q of m×inner and R of inner×n, where inner is k or m.
Outcome factor_qr(const double* a, size_t m, size_t n, size_t inner, double* q, double* r);

/// A = U·diag(s)·Vh, with k values in descending order. U is m×k and Vh k×n, or both are square if
/// `full`. They are null together.
Outcome factor_svd(const double* a, size_t m, size_t n, bool full, double* u, double* s,
                   double* vh);

/// A = V·diag(w)·Vᵀ, with w ascending, for the symmetric matrix that has A's lower or upper
/// triangle. n is above zero.
Outcome factor_symmetric(const double* a, size_t n, bool lower, double* w, double* v);

}  // namespace nd::kernels
