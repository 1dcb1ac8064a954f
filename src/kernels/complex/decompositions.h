#pragma once

#include "kernels/decompositions/decompositions.h"

// Those of kernels/decompositions for complex128 matrices, held as their parts. Values are real.
namespace nd::kernels::complex {

Outcome factor_qr(const double* a, size_t m, size_t n, size_t inner, double* q, double* r);

Outcome factor_svd(const double* a, size_t m, size_t n, bool full, double* u, double* s,
                   double* vh);

/// The imaginary parts of the diagonal are not read.
Outcome factor_hermitian(const double* a, size_t n, bool lower, double* w, double* v);

}  // namespace nd::kernels::complex
