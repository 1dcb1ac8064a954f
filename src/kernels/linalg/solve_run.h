#pragma once

#include "kernels/linalg/matrix_run.h"
#include "kernels/linalg/triangular_solve.h"

namespace nd::kernels {

/// triangular_solve for `count` systems, whose right-hand sides are contiguous.
template <class T>
void solve_run(Triangle triangle, Diagonal diagonal, size_t count, size_t n, size_t columns,
               const MatrixRun<T>& a, T* b);

}  // namespace nd::kernels
