#pragma once

#include "kernels/linalg/gemm.h"

// Products as a network's layers have them: by weights that stay, and with a bias, batch norm and
// activation to follow. T is float or double.
namespace nd::kernels {

/// The right-hand factor.
template <class T>
struct Weights {
  StridedMatrix<T> matrix;
  /// If not null, what pack_weights() made of the matrix, which is then not read.
  const T* packed = nullptr;
};

/// Each sum becomes sum · scale + shift, by its column, held between low and high. NaN stays.
template <class T>
struct Finish {
  /// Both may be read this far past the last column.
  static constexpr size_t kPadding = 8;

  const T* scale;
  const T* shift;
  T low;
  T high;

  Finish from(size_t column) const { return {scale + column, shift + column, low, high}; }
  /// X is T or a vector of it.
  template <class X>
  [[gnu::always_inline]] X of(X sum, X times, X plus) const {
    const X least = low - X{};
    const X most = high - X{};
    X value = sum * times + plus;
    value = value < least ? least : value;
    return most < value ? most : value;
  }
  T of(T sum, size_t column) const { return of(sum, scale[column], shift[column]); }
};

/// Whether a product of m×k by k×n has any use for packed weights.
bool takes_packed_weights(size_t m, size_t n);

/// In elements.
template <class T>
size_t packed_size(size_t k, size_t n);

template <class T>
void pack_weights(size_t k, size_t n, const StridedMatrix<T>& b, T* packed);

/// C = finish(A·B), for sizes above zero and a contiguous C.
template <class T>
void multiply_and_finish(size_t m, size_t n, size_t k, const StridedMatrix<T>& a,
                         const Weights<T>& b, const Finish<T>& finish, T* c);

}  // namespace nd::kernels
