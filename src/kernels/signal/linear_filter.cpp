#include "kernels/signal/linear_filter.h"

#include <algorithm>

#include "kernels/decompositions/vectors.h"

namespace nd::kernels {
namespace {

/// Samples that stay in the cache for all the taps.
constexpr size_t kBlock = 1024;

/// Each sample adds its terms to the outputs that follow it. The nearest stays in a register, since
/// the time goes in waiting for the last output.
[[gnu::noinline]] void feed_back(const double* b, const double* a, size_t taps, const double* x,
                                 size_t n, double* y) {
  const double b0 = b[0];
  const double b1 = b[1];
  const double a1 = a[1];
  double next = y[0];
#pragma clang loop unroll(disable)
  for (size_t t = 0; t < n; ++t, ++y) {
    const double input = x[t];
    const double output = y[0] = next + b0 * input;
    next = y[1] + b1 * input - a1 * output;
#pragma clang loop unroll(disable) vectorize(disable)
    for (size_t j = 2; j < taps; ++j) y[j] = y[j] + b[j] * input - a[j] * output;
  }
  y[0] = next;
}

}  // namespace

void linear_filter(std::span<const double> b, std::span<const double> a, std::span<const double> x,
                   double* y) {
  for (size_t t = 0; t < x.size(); t += kBlock) {
    const size_t n = std::min(kBlock, x.size() - t);
    if (a.size() > 1) {
      feed_back(b.data(), a.data(), a.size(), &x[t], n, y + t);
      continue;
    }
#pragma clang loop unroll(disable)
    for (size_t j = b.size(); j-- > 0;) add_scaled(b[j], &x[t], y + t + j, n);
  }
}

}  // namespace nd::kernels
