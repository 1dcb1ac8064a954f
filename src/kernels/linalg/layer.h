#pragma once

#include <cstring>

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

/// Each sum becomes (sum + bias + centring) · scale + shift, by its column and rounded at each
/// step, held between low and high. NaN stays.
template <class T>
struct TileEpilogue {
  /// Each row may be read this far past the last column.
  static constexpr size_t kPadding = 8;

  /// The first of those four rows.
  const T* bias;
  /// From one row to the next, or 0 if there is only the bias.
  size_t stride;
  T low;
  T high;

  TileEpilogue from(size_t column) const { return {bias + column, stride, low, high}; }

  /// X is T or a vector of it.
  template <class X>
  [[gnu::always_inline]] X of(X sum, size_t column, bool has_all_rows) const {
    const auto row = [&](size_t i) {
      X values;
      std::memcpy(&values, bias + i * stride + column, sizeof(X));
      return values;
    };
    const X least = low - X{};
    const X most = high - X{};
    X value = sum + row(0);
    if (has_all_rows) value = (value + row(1)) * row(2) + row(3);
    value = value < least ? least : value;
    return most < value ? most : value;
  }

  template <class X>
  [[gnu::always_inline]] X of(X sum, size_t column) const {
    return of(sum, column, stride != 0);
  }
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
                         const Weights<T>& b, const TileEpilogue<T>& finish, T* c);

}  // namespace nd::kernels
