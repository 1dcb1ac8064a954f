#pragma once

#include <cmath>
#include <limits>
#include <random>
#include <vector>

#include "kernels/linalg/gemm.h"

namespace nd::kernels {

template <class T>
inline constexpr T kNaN = std::numeric_limits<T>::quiet_NaN();
template <class T>
inline constexpr T kInfinity = std::numeric_limits<T>::infinity();

/// Values in [-1, 1) that use every bit of T.
template <class T>
std::vector<T> random_reals(size_t count, std::mt19937& random) {
  std::vector<T> values(count);
  for (T& value : values) value = std::uniform_real_distribution<T>(-1, 1)(random);
  return values;
}

/// Whole numbers from -limit to limit, whose sums of products are exact in any order.
template <class T>
std::vector<T> random_integers(size_t count, int limit, std::mt19937& random) {
  std::vector<T> values(count);
  for (T& value : values) value = static_cast<int>(random() % (2 * limit + 1)) - limit;
  return values;
}

/// The first index at which the values differ, even in the sign of a zero, or -1. NaNs are alike.
template <class T>
ptrdiff_t first_difference(const std::vector<T>& a, const std::vector<T>& b) {
  for (size_t i = 0; i < a.size(); ++i) {
    const bool same = a[i] == b[i] && std::signbit(a[i]) == std::signbit(b[i]);
    if (!same && !(std::isnan(a[i]) && std::isnan(b[i]))) return i;
  }
  return -1;
}

enum class ImageLayout { kRowMajor, kColumnMajor, kSpaced, kReversed };
inline constexpr ImageLayout kLayouts[] = {ImageLayout::kRowMajor, ImageLayout::kColumnMajor,
                                           ImageLayout::kSpaced, ImageLayout::kReversed};

/// Row-major values laid out another way, with NaN in any gaps and nothing beyond the ends.
template <class T>
class LaidOut {
 public:
  LaidOut(const std::vector<T>& values, ptrdiff_t rows, ptrdiff_t columns, ImageLayout layout)
      : storage_(values.size() * (layout == ImageLayout::kSpaced ? 2 : 1), kNaN<T>) {
    const T* const first = storage_.data();
    view_ = {first, columns, 1};
    if (values.empty()) return;
    if (layout == ImageLayout::kColumnMajor) view_ = {first, 1, rows};
    if (layout == ImageLayout::kSpaced) view_ = {first, 2 * columns, 2};
    if (layout == ImageLayout::kReversed) view_ = {&storage_.back(), -columns, -1};
    for (ptrdiff_t i = 0; i < rows; ++i) {
      for (ptrdiff_t j = 0; j < columns; ++j)
        storage_[view_.at(i, j) - first] = values[i * columns + j];
    }
  }
  LaidOut(const LaidOut&) = delete;

  StridedMatrix<T> view() const { return view_; }

 private:
  std::vector<T> storage_;
  StridedMatrix<T> view_;
};

}  // namespace nd::kernels
