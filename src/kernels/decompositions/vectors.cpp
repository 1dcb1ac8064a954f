#include "kernels/decompositions/vectors.h"

#include <algorithm>
#include <cmath>

#include "kernels/linalg/multiply_add.h"

namespace nd::kernels {
namespace {

using Pair = Batch<double>;

constexpr size_t kUnroll = 4;
constexpr size_t kStep = kUnroll * kLanes<double>;

/// The most terms that are added one after another.
constexpr size_t kLeaf = 512;

Pair load_pair(const double* x) { return load(x); }

Pair load_pair(const float* x) {
  Vector<float, 2> narrow;
  __builtin_memcpy(&narrow, x, sizeof narrow);
  return as_batch<double>(__builtin_convertvector(narrow, Vector<double>));
}

/// Visits each pair of elements, and then an odd last one.
template <class OnPair, class OnLast>
[[gnu::always_inline]] inline void in_pairs(size_t n, OnPair on_pair, OnLast on_last) {
  size_t i = 0;
#pragma clang loop unroll(disable)
  for (; i + kStep <= n; i += kStep) {
    for (size_t part = 0; part < kUnroll; ++part) on_pair(i + 2 * part, part);
  }
#pragma clang loop unroll(disable)
  for (; i + 2 <= n; i += 2) on_pair(i, 0);
  if (i < n) on_last(i);
}

template <class T>
[[gnu::noinline]] double sum_of_products(const T* x, const T* y, size_t n) {
  if (n > kLeaf) {
    const size_t half = n / 2 / kStep * kStep;
    return sum_of_products(x, y, half) + sum_of_products(x + half, y + half, n - half);
  }
  Pair sums[kUnroll] = {0.0, 0.0, 0.0, 0.0};
  double last = 0;
  in_pairs(
      n,
      [&](size_t i, size_t part) {
        sums[part] = multiply_add(load_pair(x + i), load_pair(y + i), sums[part]);
      },
      [&](size_t i) { last = static_cast<double>(x[i]) * y[i]; });
  const Vector<double> total = as_vector((sums[0] + sums[1]) + (sums[2] + sums[3]));
  return total[0] + total[1] + last;
}

/// Copies a leaf at a time, to scale it.
double sum_of_scaled_squares(int exponent, const double* x, size_t n) {
  if (n > kLeaf) {
    return sum_of_scaled_squares(exponent, x, n / 2) +
           sum_of_scaled_squares(exponent, x + n / 2, n - n / 2);
  }
  double scaled[kLeaf];
  std::copy_n(x, n, scaled);
  scale_by_power_of_two(exponent, scaled, n);
  return dot(scaled, scaled, n);
}

}  // namespace

double dot(const double* x, const double* y, size_t n) { return sum_of_products(x, y, n); }

[[gnu::noinline]] void add_scaled(double factor, const double* x, double* y, size_t n) {
  in_pairs(
      n,
      [&](size_t i, size_t) { store(y + i, multiply_add(Pair(factor), load(x + i), load(y + i))); },
      [&](size_t i) { y[i] += factor * x[i]; });
}

[[gnu::noinline]] void rotate(Rotation rotation, double* x, double* y, size_t n) {
  const double c = rotation.c;
  const double s = rotation.s;
  in_pairs(
      n,
      [&](size_t i, size_t) {
        const Pair a = load(x + i);
        const Pair b = load(y + i);
        store(x + i, multiply_add(Pair(c), a, s * b));
        store(y + i, multiply_add(Pair(-s), a, c * b));
      },
      [&](size_t i) {
        const double a = x[i];
        x[i] = c * a + s * y[i];
        y[i] = c * y[i] - s * a;
      });
}

[[gnu::noinline]] double largest_magnitude(const double* x, size_t n) {
  Pair largest = 0.0;
  Mask<double> is_nan(false);
  const auto take = [&](Pair values) {
    is_nan = is_nan | xsimd::isnan(values);
    largest = xsimd::max(largest, xsimd::abs(values));
  };
  in_pairs(n, [&](size_t i, size_t) { take(load(x + i)); }, [&](size_t i) { take(x[i]); });
  return xsimd::any(is_nan) ? NAN : std::max(largest.get(0), largest.get(1));
}

[[gnu::noinline]] void scale_by_power_of_two(int exponent, double* x, size_t n) {
  if (exponent == 0) return;
  const double first = std::ldexp(1.0, exponent / 2);
  const double second = std::ldexp(1.0, exponent - exponent / 2);
  for (size_t i = 0; i < n; ++i) x[i] = x[i] * first * second;
}

int normalize(double* x, size_t n) {
  const double largest = largest_magnitude(x, n);
  const int exponent = largest == 0 ? 0 : std::ilogb(largest);
  scale_by_power_of_two(-exponent, x, n);
  return exponent;
}

template <class T>
T euclidean_norm(const T* x, size_t n) {
  const double squares = sum_of_products(x, x, n);
  // The square of any float is a normal double.
  if constexpr (std::is_same_v<T, double>) {
    constexpr double kMinSafeSum = 0x1p-900;
    if (squares < kMinSafeSum || std::isinf(squares)) {
      const double largest = largest_magnitude(x, n);
      if (largest == 0 || std::isinf(largest)) return largest;
      const int exponent = std::ilogb(largest);
      return std::ldexp(std::sqrt(sum_of_scaled_squares(-exponent, x, n)), exponent);
    }
  }
  return static_cast<T>(std::sqrt(squares));
}

template float euclidean_norm(const float*, size_t);
template double euclidean_norm(const double*, size_t);

}  // namespace nd::kernels
