#pragma once

#include "core/function_ref.h"
#include "kernels/narrow/blocks.h"
#include "kernels/narrow/bytes.h"
#include "kernels/narrow/halves.h"

// The products that carry a gradient back through a frozen layer. Each gives C = A·Wᵀ, for
// contiguous A of m×k and C of m×n and sizes above zero, and reads the n×k weights where they lie.
namespace nd::kernels {

/// A row of floats, as runs of 8 that begin `stride` elements apart.
struct RowOfRuns {
  const float* first;
  size_t stride;
};

/// For k that is a multiple of 8.
void multiply_transposed(size_t m, size_t n, size_t k, const float* a,
                         FunctionRef<RowOfRuns(size_t row)> row_at, float* c);

void multiply_transposed(size_t m, size_t n, size_t k, const float* a, const HalfMatrix& w,
                         float* c);

/// Each of W's k columns has a zero point and a scale, as floats.
void multiply_transposed(size_t m, size_t n, size_t k, const float* a, const ByteMatrix& w,
                         const float* zeros, const float* scales, float* c);

void multiply_transposed(size_t m, size_t n, size_t k, const float* a, const BlockMatrix& w,
                         float* c);

}  // namespace nd::kernels
