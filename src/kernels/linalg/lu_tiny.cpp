#include "kernels/linalg/lu_tiny.h"

#include <algorithm>
#include <type_traits>

#include "kernels/simd.h"

namespace nd::kernels {
namespace {

/// Integers as wide as T: row numbers, and the masks that comparisons give.
template <class T>
using Integers = Vector<std::conditional_t<sizeof(T) == 4, int32_t, int64_t>>;

/// Exchanges the lanes that the mask picks, in four instructions where two selects take six.
template <class Values, class Bits>
[[gnu::always_inline]] inline void swap_where(Bits mask, Values& a, Values& b) {
  const Bits difference = (__builtin_bit_cast(Bits, a) ^ __builtin_bit_cast(Bits, b)) & mask;
  a = __builtin_bit_cast(Values, __builtin_bit_cast(Bits, a) ^ difference);
  b = __builtin_bit_cast(Values, __builtin_bit_cast(Bits, b) ^ difference);
}

/// One matrix a lane. With kSize above zero every loop unrolls; zero leaves the size to run time.
template <class T, size_t kSize>
class LaneMatrices {
 public:
  /// Lanes beyond `count` repeat the last matrix.
  [[gnu::always_inline]] LaneMatrices(const T* input, size_t count, size_t n)
      : n_(n), count_(count) {
    for_each_square([&](size_t first) {
      Batch<T> square[kLanes<T>];
      for (size_t v = 0; v < kLanes<T>; ++v)
        square[v] = load(input + matrix_in(v) * area() + first);
      xsimd::transpose(square, square + kLanes<T>);
      for (size_t v = 0; v < kLanes<T>; ++v) elements_[first + v] = as_vector(square[v]);
    });
    for_each_from(0, [&](size_t i) { order_[i] = Integers<T>{} + static_cast<int32_t>(i); });
  }

  /// Returns whether any pivot was zero.
  [[gnu::always_inline]] bool factor() {
    Integers<T> any_zero{};
    for_each_from(0, [&](size_t j) __attribute__((always_inline)) {
      raise_pivot(j);
      const Integers<T> zero = at(j, j) == 0;
      any_zero |= zero;
      const Vector<T> divisor = zero ? Vector<T>{} + 1 : at(j, j);
      for_each_from(j + 1, [&](size_t i) __attribute__((always_inline)) {
        const Vector<T> multiplier = at(i, j) /= divisor;
        for_each_from(j + 1, [&](size_t c) { at(i, c) -= multiplier * at(j, c); });
      });
    });
    return __builtin_reduce_or(any_zero) != 0;
  }

  [[gnu::always_inline]] void write(T* factors, int32_t* permutation) const {
    for_each_square([&](size_t first) {
      Batch<T> square[kLanes<T>];
      for (size_t v = 0; v < kLanes<T>; ++v) square[v] = as_batch<T>(elements_[first + v]);
      xsimd::transpose(square, square + kLanes<T>);
      for (size_t v = 0; v < kLanes<T>; ++v)
        store(factors + matrix_in(v) * area() + first, square[v]);
    });
    for_each_from(0, [&](size_t i) {
      const Integers<T> rows = order_[i];
      for (size_t v = 0; v < kLanes<T>; ++v)
        permutation[matrix_in(v) * size() + i] = static_cast<int32_t>(rows[v]);
    });
  }

 private:
  static constexpr size_t kCapacity = kSize > 0 ? kSize : kTinyLuSize<T>;

  size_t size() const { return kSize > 0 ? kSize : n_; }
  size_t area() const { return size() * size(); }
  size_t matrix_in(size_t lane) const { return lane == 0 ? 0 : std::min(lane, count_ - 1); }
  Vector<T>& at(size_t i, size_t j) { return elements_[i * size() + j]; }

  /// Visits the rows or columns from `first` on. Constant bounds make the compiler unroll nests.
  template <class Visit>
  [[gnu::always_inline]] void for_each_from(size_t first, Visit visit) const {
    if constexpr (kSize > 0) {
#pragma clang loop unroll(full)
      for (size_t i = 0; i < kSize; ++i) {
        if (i >= first) visit(i);
      }
    } else {
#pragma clang loop unroll(disable)
      for (size_t i = first; i < n_; ++i) visit(i);
    }
  }

  /// Covers a matrix with runs of one vector, the last of which may overlap the one before.
  template <class Visit>
  [[gnu::always_inline]] void for_each_square(Visit visit) const {
    for (size_t e = 0; e < area(); e += kLanes<T>) visit(std::min(e, area() - kLanes<T>));
  }

  /// Exchanges row j with the first row of the largest magnitude in column j.
  [[gnu::always_inline]] void raise_pivot(size_t j) {
    Vector<T> largest = __builtin_elementwise_abs(at(j, j));
    Integers<T> beats_earlier[kCapacity];
    for_each_from(j + 1, [&](size_t i) {
      const Vector<T> magnitude = __builtin_elementwise_abs(at(i, j));
      beats_earlier[i] = largest < magnitude;
      largest = largest < magnitude ? magnitude : largest;
    });
    // The pivot is the last row to beat all those before it.
    Integers<T> found{};
    for_each_from(j + 1, [&](size_t step) __attribute__((always_inline)) {
      const size_t i = size() + j - step;
      const Integers<T> chosen = beats_earlier[i] & ~found;
      found |= chosen;
      for_each_from(0, [&](size_t c) { swap_where(chosen, at(j, c), at(i, c)); });
      swap_where(chosen, order_[j], order_[i]);
    });
  }

  size_t n_;
  size_t count_;
  Vector<T> elements_[kCapacity * kCapacity];
  Integers<T> order_[kCapacity];
};

template <class T, size_t kSize>
[[gnu::noinline]] bool factor_lanes(const T* input, size_t count, size_t n, T* factors,
                                    int32_t* permutation) {
  LaneMatrices<T, kSize> matrices(input, count, n);
  const bool any_zero = matrices.factor();
  matrices.write(factors, permutation);
  return any_zero;
}

}  // namespace

template <class T>
bool lu_factor_tiny(const T* input, size_t batch, size_t n, T* factors, int32_t* permutation) {
  const auto factor = n == 2   ? factor_lanes<T, 2>
                      : n == 3 ? factor_lanes<T, 3>
                      : n == 4 ? factor_lanes<T, 4>
                               : factor_lanes<T, 0>;
  bool any_zero = false;
  for (size_t i = 0; i < batch; i += kLanes<T>) {
    any_zero |= factor(input + i * n * n, std::min(kLanes<T>, batch - i), n, factors + i * n * n,
                       permutation + i * n);
  }
  return any_zero;
}

template bool lu_factor_tiny(const float*, size_t, size_t, float*, int32_t*);
template bool lu_factor_tiny(const double*, size_t, size_t, double*, int32_t*);

}  // namespace nd::kernels
