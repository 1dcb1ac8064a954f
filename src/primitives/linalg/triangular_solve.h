#pragma once

#include "array/ndarray.h"
#include "kernels/linalg/triangular_solve.h"

namespace nd {

using kernels::Diagonal;
using kernels::Triangle;

/// X such that A·X = B, for A of [..., n, n] and B of [..., n, k], of one dtype that LU takes.
/// Batches broadcast. Only the given triangle of A is read; for Aᵀ·X = B, pass matrix_transpose(A)
/// and the other triangle. A zero on the diagonal is an error.
NDArray triangular_solve(const NDArray& a, const NDArray& b, Triangle triangle,
                         Diagonal diagonal = Diagonal::kStored);

/// The same in place, for a contiguous, non-empty B of the result's shape, with no check and no
/// tape.
void substitute(const NDArray& a, const NDArray& b, Triangle triangle, Diagonal diagonal);

constexpr Triangle opposite(Triangle triangle) {
  return triangle == Triangle::kLower ? Triangle::kUpper : Triangle::kLower;
}

}  // namespace nd
