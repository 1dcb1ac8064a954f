#pragma once

#include <algorithm>

#include "kernels/elementwise/make_loops.h"

// Loops along a row, over a generic lambda. That takes `at`, and at(pointer) loads the current
// element or vector of any row.
namespace nd::kernels {

template <class V>
struct At {
  size_t index;

  template <class T>
  [[gnu::always_inline]] V operator()(const T* row) const {
    return load_as<V>(row + index);
  }
};

/// Adds short runs in T, and those in double, so that a long row is as accurate as a short one.
template <class T, class Term>
[[gnu::always_inline]] inline double sum_along(size_t length, Term term) {
  constexpr size_t kRun = 128;
  constexpr size_t kPair = 2 * kLanes<T>;
  double total = 0;
  size_t i = 0;
  while (length - i >= kPair) {
    Vector<T> even{};
    Vector<T> odd{};
#pragma clang loop unroll(disable)
    for (const size_t end = i + std::min(length - i, kRun); i + kPair <= end; i += kPair) {
      even += term(At<Vector<T>>{i});
      odd += term(At<Vector<T>>{i + kLanes<T>});
    }
    total += xsimd::reduce_add(as_batch<T>(even + odd));
  }
#pragma clang loop vectorize(disable) unroll(disable)
  for (; i < length; ++i) total += term(At<T>{i});
  return total;
}

template <class T, class Element>
[[gnu::always_inline]] inline void fill_along(T* row, size_t length, Element element) {
  size_t i = 0;
#pragma clang loop unroll(disable)
  for (; length - i >= kLanes<T>; i += kLanes<T>) {
    const Vector<T> values = element(At<Vector<T>>{i});
    std::memcpy(row + i, &values, sizeof(values));
  }
#pragma clang loop vectorize(disable) unroll(disable)
  for (; i < length; ++i) row[i] = element(At<T>{i});
}

}  // namespace nd::kernels
