#include "kernels/image/sparse_rows.h"

#include <algorithm>

#include "kernels/simd.h"

namespace nd::kernels {
namespace {

template <size_t kVectors, class T>
[[gnu::always_inline]] inline void sum_vectors(const T* matrix, size_t width,
                                               const WeightedRows<T>& rows, T* sum) {
  Batch<T> totals[kVectors];
  for (Batch<T>& total : totals) total = T{0};
#pragma clang loop unroll(disable)
  for (size_t t = 0; t < rows.count; ++t) {
    const T* row = matrix + rows.indices[t] * width;
    const Batch<T> weight(rows.weights[t]);
    for (size_t v = 0; v < kVectors; ++v) totals[v] += weight * load(row + v * kLanes<T>);
  }
  for (size_t v = 0; v < kVectors; ++v) store(sum + v * kLanes<T>, totals[v]);
}

/// For rows narrower than a vector: each lane follows one column of x, from `first` on.
template <class T>
[[gnu::noinline]] void multiply_columns(SparseMatrix<T> matrix, size_t first, size_t columns,
                                        size_t inner, const T* x, T* y) {
  const T* sources[kLanes<T>];
  T* targets[kLanes<T>];
  for (size_t lane = 0; lane < kLanes<T>; ++lane) {
    const size_t column = std::min(first + lane, columns - 1);
    const size_t block = column / inner * inner;
    sources[lane] = x + block * matrix.inputs + (column - block);
    targets[lane] = y + block * matrix.outputs + (column - block);
  }
  for (size_t j = 0, t = 0; j < matrix.outputs; ++j) {
    Vector<T> total = {};
#pragma clang loop unroll(disable)
    for (const size_t end = matrix.starts[j + 1]; t < end; ++t) {
      Vector<T> values = {};
      const size_t offset = matrix.indices[t] * inner;
      for (size_t lane = 0; lane < kLanes<T>; ++lane) values[lane] = sources[lane][offset];
      total += values * matrix.weights[t];
    }
    for (size_t lane = 0; lane < kLanes<T>; ++lane) targets[lane][j * inner] = total[lane];
  }
}

}  // namespace

template <class T>
[[gnu::noinline]] void sum_rows(const T* matrix, size_t width, const WeightedRows<T>& rows,
                                T* sum) {
  constexpr size_t kBlock = 4 * kLanes<T>;
  if (width < kLanes<T>) {
    const size_t columns[] = {0, width / 2, width - 1};
    T totals[3] = {};
#pragma clang loop unroll(disable) vectorize(disable)
    for (size_t t = 0; t < rows.count; ++t) {
      const T* row = matrix + rows.indices[t] * width;
      for (size_t c = 0; c < 3; ++c) totals[c] += rows.weights[t] * row[columns[c]];
    }
    for (size_t c = 0; c < 3; ++c) sum[columns[c]] = totals[c];
    return;
  }
  size_t i = 0;
  for (; i + kBlock <= width; i += kBlock) sum_vectors<4>(matrix + i, width, rows, sum + i);
  for (; i < width; i += kLanes<T>) {
    i = std::min(i, width - kLanes<T>);  // the last vector may overlap the one before
    sum_vectors<1>(matrix + i, width, rows, sum + i);
  }
}

template <class T>
[[gnu::noinline]] void add_to_rows(T* matrix, size_t width, const WeightedRows<T>& rows,
                                   const T* values) {
  for (size_t t = 0; t < rows.count; ++t) {
    T* row = matrix + rows.indices[t] * width;
    const T weight = rows.weights[t];
    size_t i = 0;
#pragma clang loop unroll(disable)
    for (; i + kLanes<T> <= width; i += kLanes<T>) {
      store(row + i, load(row + i) + weight * load(values + i));
    }
#pragma clang loop unroll(disable) vectorize(disable)
    for (; i < width; ++i) row[i] += weight * values[i];
  }
}

template <class T>
void multiply_sparse(const SparseMatrix<T>& matrix, size_t outer, size_t inner, T* x, T* y,
                     bool transposed) {
  if (!transposed && inner < kLanes<T>) {
    for (size_t first = 0; first < outer * inner; first += kLanes<T>) {
      multiply_columns(matrix, first, outer * inner, inner, x, y);
    }
    return;
  }
  for (size_t block = 0; block < outer; ++block, x += matrix.inputs * inner) {
    for (size_t j = 0; j < matrix.outputs; ++j, y += inner) {
      transposed ? add_to_rows(x, inner, matrix.row(j), y) : sum_rows(x, inner, matrix.row(j), y);
    }
  }
}

template void sum_rows(const float*, size_t, const WeightedRows<float>&, float*);
template void sum_rows(const double*, size_t, const WeightedRows<double>&, double*);
template void add_to_rows(float*, size_t, const WeightedRows<float>&, const float*);
template void add_to_rows(double*, size_t, const WeightedRows<double>&, const double*);
template void multiply_sparse(const SparseMatrix<float>&, size_t, size_t, float*, float*, bool);
template void multiply_sparse(const SparseMatrix<double>&, size_t, size_t, double*, double*, bool);

}  // namespace nd::kernels
