#include "kernels/decompositions/francis.h"

#include <algorithm>
#include <cmath>

#include "kernels/decompositions/householder.h"
#include "kernels/simd.h"

namespace nd::kernels::schur {
namespace {

using Pair = Vector<double>;

/// I - tau·v·vᵀ for v = (1, v1, v2). With v2 = 0, x2 may be the same element as x1.
struct Reflector {
  Pair v1, v2, tau;

  [[gnu::always_inline]] void apply(Pair& x0, Pair& x1, Pair& x2) const {
    const Pair weight = tau * (x0 + v1 * x1 + v2 * x2);
    x0 -= weight;
    x1 -= weight * v1;
    x2 -= weight * v2;
  }
};

/// Reflects n triples that lie `stride` apart, two at a time. Their elements are `second` and
/// `third` from the first.
[[gnu::noinline]] void reflect_strided(const Reflector& given, double* x, size_t second,
                                       size_t third, size_t n, size_t stride) {
  const Reflector reflector = given;
#pragma clang loop unroll(disable)
  for (size_t i = 0; i < n; i += 2) {
    double* const a = x + i * stride;
    double* const b = i + 1 < n ? a + stride : a;
    Pair x0{a[0], b[0]};
    Pair x1{a[second], b[second]};
    Pair x2{a[third], b[third]};
    reflector.apply(x0, x1, x2);
    a[0] = x0[0];
    a[third] = x2[0];
    a[second] = x1[0];
    b[0] = x0[1];
    b[third] = x2[1];
    b[second] = x1[1];
  }
}

/// The same for a stride of 1.
[[gnu::noinline]] void reflect_contiguous(const Reflector& given, double* x, size_t second,
                                          size_t third, size_t n) {
  const Reflector reflector = given;
#pragma clang loop unroll(disable)
  for (; n >= 2; n -= 2, x += 2) {
    Pair x0 = as_vector(load(x));
    Pair x1 = as_vector(load(x + second));
    Pair x2 = as_vector(load(x + third));
    reflector.apply(x0, x1, x2);
    store(x, as_batch<double>(x0));
    store(x + third, as_batch<double>(x2));
    store(x + second, as_batch<double>(x1));
  }
  if (n > 0) reflect_strided(given, x, second, third, 1, 1);
}

}  // namespace

void francis_step(Columns h, size_t first, size_t last, double real, double imaginary,
                  bool is_whole) {
  // The first column of the product of the two shifted matrices, scaled against overflow.
  const Columns top = h.from(first, first);
  const double lead = top(0, 0) - real;
  const double scale = std::abs(lead) + std::abs(imaginary) + std::abs(top(1, 0));
  const double below = top(1, 0) / scale;
  double start[] = {below * top(0, 1) + lead * (lead / scale) + imaginary * (imaginary / scale),
                    below * (lead + (top(1, 1) - real)), below * top(2, 1)};

  for (size_t k = first; k < last; ++k) {
    const size_t third = k + 1 < last ? 2 : 1;
    double* const bulge = k == first ? start : &h(k, k - 1);
    const double tau = make_reflector(bulge, third + 1);
    const double v2 = third == 2 ? bulge[2] : 0;
    const Reflector reflector{{bulge[1], bulge[1]}, {v2, v2}, {tau, tau}};
    bulge[1] = bulge[third] = 0;
    reflect_strided(reflector, &h(k, k), 1, third, (is_whole ? h.count : last + 1) - k, h.stride);
    double* const from = is_whole ? h[k] - h.count : &h(first, k);
    reflect_contiguous(reflector, from, h.stride, third * h.stride,
                       &h(std::min(k + 3, last), k) + 1 - from);
  }
}

}  // namespace nd::kernels::schur
