#pragma once

#include "kernels/linalg/gemm.h"

namespace nd::kernels {

enum class Triangle { kLower, kUpper };
enum class Diagonal { kStored, kUnit };

/// Overwrites the n×columns matrix B with X such that A·X = B. Only the given triangle of A is
/// read, without its diagonal if that is kUnit; B overlaps none of those elements. A zero on the
/// diagonal gives infinity or NaN. With kSubtractInOrder, a lower solve rounds exactly as forward
/// substitution does, which LU relies on; kSubtract is quicker for few columns. T is float or
/// double.
template <class T>
void triangular_solve(Triangle triangle, Diagonal diagonal, size_t n, size_t columns,
                      StridedMatrix<T> a, T* b, size_t b_stride,
                      GemmMode update = GemmMode::kSubtractInOrder);

}  // namespace nd::kernels
