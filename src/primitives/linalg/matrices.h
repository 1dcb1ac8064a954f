#pragma once

#include <string>

#include "array/ndarray.h"
#include "core/function_ref.h"
#include "kernels/linalg/matrix_run.h"

// What the operations on batches of matrices, [..., m, n], have in common.
namespace nd {

Shape batch_of(const NDArray& x);

/// A view of each matrix's transpose.
NDArray matrix_transpose(const NDArray& x);

/// The n of matrices [..., n, n]. Any other shape is an error.
int64_t square_size(const NDArray& a);

/// The shape of X in A·X = B, for square A and B of [..., n, k]. Any other shapes are an error.
Shape solution_shape(const NDArray& a, const NDArray& b);

/// "the matrix", or "matrix [1, 0] of the batch", for the one at this position in C order.
std::string name_in_batch(const NDArray& a, int64_t matrix);

/// Throws the error for a pivot that is exactly zero.
[[noreturn]] void fail_as_singular(const NDArray& a, int64_t matrix, int64_t pivot);

/// Evenly spaced pairs of matrices: `count` of them, from position `first` of the whole batch.
struct PairedRun {
  size_t first;
  size_t count;
  kernels::MatrixRun<std::byte> operands[2];  // their strides and steps count elements, not bytes

  template <class T>
  kernels::MatrixRun<T> of(size_t operand) const {
    const auto& [matrix, step] = operands[operand];
    return {{reinterpret_cast<const T*>(matrix.data), matrix.row_stride, matrix.column_stride},
            step};
  }
};

/// Covers a non-empty batch, to which those of a and b broadcast, in C order.
void for_each_run(const Shape& batch, const NDArray& a, const NDArray& b,
                  FunctionRef<void(const PairedRun&)> visit);

}  // namespace nd
