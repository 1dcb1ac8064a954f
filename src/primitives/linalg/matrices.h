#pragma once

#include <string>

#include "array/tape.h"
#include "core/function_ref.h"
#include "kernels/linalg/matrix_run.h"

// What the operations on batches of matrices, [..., m, n], have in common.
namespace nd {

/// For a primitive that treats each matrix of a batch alone, and refuses some.
constexpr Traits on_matrices(const char* name, Batching batching = Batching::kLeading,
                             Effect effect = Effect::kMayFail) {
  return {.name = name, .coupling = Coupling::kMatrices, .batching = batching, .effect = effect};
}

constexpr Traits with_complex(Traits traits) {
  traits.takes_complex = true;
  return traits;
}

Shape batch_of(const NDArray& x);

/// A view of each matrix's transpose.
NDArray matrix_transpose(const NDArray& x);

/// The conjugate transpose: for real matrices, a view.
NDArray adjoint(const NDArray& x);

/// The n of matrices [..., n, n]. Any other shape is an error.
int64_t square_size(const NDArray& a);

/// The shape of X in A·X = B, for square A and B of [..., n, k]. Any other shapes are an error.
Shape solution_shape(const NDArray& a, const NDArray& b);

/// "the matrix", or "matrix [1, 0] of the batch", for the one at this position in C order.
std::string name_in_batch(const NDArray& a, int64_t matrix);

/// Throws the error for a pivot that is exactly zero.
[[noreturn]] void fail_as_singular(const NDArray& a, int64_t matrix, int64_t pivot);

/// The least gap that rounding to the dtype cannot have made, relative to the values on both sides
/// of it. That of float64 counts as 0.
double resolution_of(DType dtype);

/// A solver's output for its gradient rule. Each column is a system of its own, so one that is
/// unused, and not finite, must not spoil the gradient for the matrix that they share.
NDArray used_solutions(const Backward& b);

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
