#pragma once

#include <optional>

#include "kernels/linalg/from_lu.h"
#include "kernels/linalg/lu.h"
#include "kernels/linalg/triangular_solve.h"

// For contiguous complex128 matrices, held as their parts.
namespace nd::kernels::complex {

/// As lu_factor(), in place. As in LAPACK, the pivot is the element with the greatest |re| + |im|.
std::optional<ZeroPivot> lu_factor(double* matrices, size_t batch, size_t n, int32_t* permutation);

/// Overwrites the n×columns B with the X of A·X = B, for a triangular A.
void substitute(Triangle triangle, Diagonal diagonal, const double* a, size_t n, size_t columns,
                double* b);

/// (re + i·im) × 2^exponent.
struct WideComplex {
  double re;
  double im;
  int exponent;
};

WideComplex lu_determinant(const double* factors, const int32_t* permutation, size_t n);

}  // namespace nd::kernels::complex
