#include "kernels/decompositions/complex_vectors.h"

namespace nd::kernels::schur {

Complex quotient(Complex a, Complex b) {
  const double size = size_of(b);
  b /= size;
  return times(a / size, conjugate(b)) / (b[0] * b[0] + b[1] * b[1]);
}

Complex square_root(Complex z) {
  const double larger = std::sqrt((modulus(z) + std::abs(z[0])) / 2);
  if (larger == 0) return Complex{};
  const double smaller = z[1] / (2 * larger);
  if (z[0] >= 0) return Complex{larger, smaller};
  return Complex{std::abs(smaller), z[1] < 0 ? -larger : larger};
}

Complex scaled(Complex z, int exponent) {
  if (exponent == 0) return z;
  return Complex{std::ldexp(z[0], exponent), std::ldexp(z[1], exponent)};
}

[[gnu::noinline]] void add_multiple(Complex factor, const Complex* x, Complex* y, size_t n) {
  if (size_of(factor) == 0) return;
#pragma clang loop unroll(disable)
  for (size_t i = 0; i < n; ++i) y[i] += times(factor, x[i]);
}

[[gnu::noinline]] void rotate_pairs(double c, Complex s, Complex* x, Complex* y, size_t n,
                                    size_t stride) {
#pragma clang loop unroll(disable)
  for (size_t i = 0; i < n * stride; i += stride) {
    const Complex a = x[i];
    const Complex b = y[i];
    x[i] = c * a + times(s, b);
    y[i] = c * b - times(conjugate(s), a);
  }
}

}  // namespace nd::kernels::schur
