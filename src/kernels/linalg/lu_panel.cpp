#include "kernels/linalg/lu_panel.h"

#include <bit>
#include <cmath>
#include <utility>

#include "kernels/parallel.h"

namespace nd::kernels {
namespace {

/// Of copying one of a panel's rows, which misses the cache.
constexpr double kRowCycles = 200;

/// Copies between a row-major matrix and the panel, in either direction, visiting each of the
/// matrix's rows once: they are far apart, and each visit misses the cache.
template <bool kToPanel, class T>
[[gnu::noinline]] void copy_transposed(const T* source, size_t source_stride, T* target,
                                       size_t target_stride, size_t rows, size_t columns) {
  constexpr size_t kSide = kLanes<T>;
  const auto from = [&](size_t i, size_t j) {
    return source + (kToPanel ? i * source_stride + j : j * source_stride + i);
  };
  const auto to = [&](size_t i, size_t j) {
    return target + (kToPanel ? j * target_stride + i : i * target_stride + j);
  };
  for (size_t i = 0; i < rows; i += kSide) {
    size_t j = 0;
    for (; i + kSide <= rows && j + kSide <= columns; j += kSide) {
      Batch<T> square[kSide];
      load_transposed(from(i, j), source_stride, square);
      for (size_t v = 0; v < kSide; ++v) store(to(i, j) + v * target_stride, square[v]);
    }
#pragma clang loop unroll(disable) vectorize(disable)
    for (; j < columns; ++j) {
      for (size_t r = 0; r < kSide && i + r < rows; ++r) *to(i + r, j) = *from(i + r, j);
    }
  }
}

/// The larger of the two, or `best` if either is NaN, which xsimd::max does not promise.
template <class T>
Batch<T> keep_larger(Batch<T> best, Batch<T> candidate) {
  const Vector<T> a = as_vector(best);
  const Vector<T> b = as_vector(candidate);
  return as_batch<T>(a < b ? b : a);
}

}  // namespace

template <class T>
LuPanel<T>::LuPanel(const T* source, size_t stride, size_t rows, size_t columns, T* space)
    : data_(space), rows_(rows), columns_(columns), height_(padded(rows)) {
  // The padding stays zero or turns to NaN, and neither can be chosen as a pivot.
  for (size_t j = 0; j < columns; ++j) {
    for (size_t v = 0; v < kVectors; ++v) store(column(j) + rows + v * kLanes<T>, Batch<T>(T{0}));
  }
  split(rows, kStep, kRowCycles, [&](size_t i, size_t count) {
    copy_transposed<true>(source + i * stride, stride, data_ + i, height_, count, columns);
  });
}

template <class T>
void LuPanel<T>::copy_to(T* target, size_t stride) const {
  split(rows_, kStep, kRowCycles, [&](size_t i, size_t count) {
    copy_transposed<false>(data_ + i, height_, target + i * stride, stride, count, columns_);
  });
}

// Crout's order: an element is written once, with all its products subtracted in sequence.
template <class T>
size_t LuPanel<T>::eliminate(size_t j) {
  const T largest = update_column(j);
  const size_t pivot_row = largest > std::abs(column(j)[j]) ? find_magnitude(j, largest) : j;
  for (size_t c = 0; c < columns_; ++c) std::swap(column(c)[j], column(c)[pivot_row]);
  if (column(j)[j] != 0) divide_column(j);
  update_row(j);
  return pivot_row;
}

/// Finishes column j from the diagonal down, and returns its largest magnitude that is not NaN.
template <class T>
[[gnu::noinline]] T LuPanel<T>::update_column(size_t j) {
  const size_t rows = rows_;
  const size_t height = height_;
  T* const target = column(j);
  Batch<T> largest = T{0};
  for (size_t i = j; i < rows; i += kStep) {
    Batch<T> values[kVectors];
    for (size_t v = 0; v < kVectors; ++v) values[v] = load(target + i + v * kLanes<T>);
    const T* multipliers = data_ + i;
#pragma clang loop unroll(disable)
    for (const T* upper = target; upper != target + j; ++upper, multipliers += height) {
      const Batch<T> factor = *upper;
      for (size_t v = 0; v < kVectors; ++v) values[v] -= load(multipliers + v * kLanes<T>) * factor;
    }
    for (size_t v = 0; v < kVectors; ++v) {
      store(target + i + v * kLanes<T>, values[v]);
      largest = keep_larger(largest, xsimd::abs(values[v]));
    }
  }
  return xsimd::reduce_max(largest);
}

/// The first row from the diagonal down with this magnitude, which must be there.
template <class T>
[[gnu::noinline]] size_t LuPanel<T>::find_magnitude(size_t j, T magnitude) const {
  const T* const values = column(j);
  for (size_t i = j;; i += kStep) {
    uint32_t matches = 0;
    for (size_t v = 0; v < kVectors; ++v) {
      matches |= (xsimd::abs(load(values + i + v * kLanes<T>)) == magnitude).mask()
                 << (v * kLanes<T>);
    }
    if (matches != 0) return i + std::countr_zero(matches);
  }
}

/// A reciprocal would overflow for a subnormal pivot, and 49·(1/49) is not 1.
template <class T>
[[gnu::noinline]] void LuPanel<T>::divide_column(size_t j) {
  T* const values = column(j);
  const Batch<T> pivot = values[j];
  for (size_t i = j + 1, rows = rows_; i < rows; i += kLanes<T>)
    store(values + i, load(values + i) / pivot);
}

/// Finishes row j of U, right of the diagonal.
template <class T>
[[gnu::noinline]] void LuPanel<T>::update_row(size_t j) {
  for (size_t c = j + 1; c < columns_; ++c) {
    T* const upper = column(c);
    T value = upper[j];
    for (size_t p = 0; p < j; ++p) value -= column(p)[j] * upper[p];
    upper[j] = value;
  }
}

template class LuPanel<float>;
template class LuPanel<double>;

}  // namespace nd::kernels
