#pragma once

#include <cstdint>

#include "kernels/linalg/matrix_run.h"

// What follows from the results of lu_factor. T is float or double.
namespace nd::kernels {

/// Copies `count` n×columns matrices into contiguous ones: row i from row order[i], or with
/// `inverse`, row i to row order[i]. Each order is a permutation, held as a column.
template <class T>
void permute_rows(bool inverse, size_t count, size_t n, size_t columns, MatrixRun<T> source,
                  MatrixRun<int32_t> orders, T* target);

template <class T>
void lu_invert(const T* factors, const int32_t* permutation, size_t batch, size_t n, T* inverses);

/// fraction × 2^exponent, which neither overflows nor underflows.
struct WideNumber {
  double fraction;
  int exponent;

  void multiply_by(double factor);
};

template <class T>
WideNumber lu_determinant(const T* factors, const int32_t* permutation, size_t n);

}  // namespace nd::kernels
