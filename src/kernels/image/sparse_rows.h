#pragma once

#include <cstddef>
#include <cstdint>

namespace nd::kernels {

/// Some rows of a contiguous matrix, each with a weight.
template <class T>
struct WeightedRows {
  const uint32_t* indices;
  const T* weights;
  size_t count;
};

/// Writes the weighted sum of the rows, which have `width` elements.
template <class T>
void sum_rows(const T* matrix, size_t width, const WeightedRows<T>& rows, T* sum);

/// Its transpose: adds the weighted values to each of the rows.
template <class T>
void add_to_rows(T* matrix, size_t width, const WeightedRows<T>& rows, const T* values);

/// A sparse matrix [outputs, inputs]. Row j has the entries from starts[j] to below starts[j + 1].
template <class T>
struct SparseMatrix {
  const uint32_t* starts;
  const uint32_t* indices;
  const T* weights;
  size_t outputs;
  size_t inputs;

  WeightedRows<T> row(size_t j) const {
    return {indices + starts[j], weights + starts[j], starts[j + 1] - starts[j]};
  }
};

/// Takes x [outer, inputs, inner] to y [outer, outputs, inner]; or, transposed, adds y back to x.
template <class T>
void multiply_sparse(const SparseMatrix<T>& matrix, size_t outer, size_t inner, T* x, T* y,
                     bool transposed);

}  // namespace nd::kernels
