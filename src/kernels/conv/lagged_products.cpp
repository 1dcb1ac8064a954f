#include "kernels/conv/lagged_products.h"

#include <algorithm>

#include "kernels/parallel.h"
#include "kernels/simd.h"

namespace nd::kernels {
namespace {

/// Neighbouring lags, whose sums stay in registers.
constexpr int64_t kLags = 16;

template <class T>
[[gnu::noinline]] void add_to_block(const T* a, const T* v, size_t count, T* sums) {
  using Block = Vector<T, kLags>;
  Block total;
  __builtin_memcpy(&total, sums, sizeof(Block));
#pragma clang loop unroll(disable)
  for (size_t j = 0; j < count; ++j) {
    Block terms;
    __builtin_memcpy(&terms, a + j, sizeof(Block));
    total += terms * v[j];
  }
  __builtin_memcpy(sums, &total, sizeof(Block));
}

/// The terms from `begin` to `end` of the lags that overhang an end of `a`. Padding it with zeros
/// instead would spread an infinity or NaN of `v` to sums that it has no part in.
template <class T>
[[gnu::noinline]] void add_overhang(std::span<const T> a, const T* v, int64_t lag, int64_t begin,
                                    int64_t end, T* sums) {
  for (int64_t j = begin; j < end; ++j) {
#pragma clang loop vectorize(disable) unroll(disable)
    for (int64_t k = 0; k < kLags; ++k) {
      const auto i = static_cast<uint64_t>(j + lag + k);
      if (i < a.size()) sums[k] += a[i] * v[j];
    }
  }
}

}  // namespace

template <class T>
void lagged_products(std::span<const T> a, std::span<const T> v, int64_t first, std::span<T> out) {
  split(out.size(), kLags, static_cast<double>(v.size()) / 2, [&](size_t start, size_t count) {
    for (size_t k = start; k < start + count; k += kLags) {
      const int64_t lag = first + static_cast<int64_t>(k);
      const auto term = [&](int64_t i) { return std::clamp<int64_t>(i - lag, 0, std::ssize(v)); };
      const int64_t begin = term(0);
      const int64_t end = std::max(begin, term(std::ssize(a) - kLags + 1));
      T sums[kLags] = {};
      if (begin > 0) add_overhang(a, v.data(), lag, term(1 - kLags), begin, sums);
      if (begin < end) add_to_block(&a[begin + lag], &v[begin], end - begin, sums);
      if (end < std::ssize(v)) add_overhang(a, v.data(), lag, end, term(std::ssize(a)), sums);
      if (k + kLags <= out.size()) {
        __builtin_memcpy(&out[k], sums, sizeof(sums));
      } else {
        std::copy_n(sums, out.size() - k, &out[k]);
      }
    }
  });
}

template void lagged_products(std::span<const double>, std::span<const double>, int64_t,
                              std::span<double>);
template void lagged_products(std::span<const uint64_t>, std::span<const uint64_t>, int64_t,
                              std::span<uint64_t>);

}  // namespace nd::kernels
