#pragma once

#include <cmath>

#include "kernels/simd.h"

// The arithmetic of the Schur form, on complex numbers that each fill one SIMD register.
namespace nd::kernels::schur {

/// The real part, then the imaginary one. Sums, and products with a double, are the built-in ones.
using Complex = Vector<double>;

[[gnu::always_inline]] inline Complex conjugate(Complex z) { return z * Complex{1, -1}; }

[[gnu::always_inline]] inline Complex times(Complex a, Complex b) {
  return a[0] * b + Complex{-a[1], a[1]} * Complex{b[1], b[0]};
}

/// Within a factor of √2 of the modulus, and far cheaper.
inline double size_of(Complex z) { return std::abs(z[0]) + std::abs(z[1]); }
inline double modulus(Complex z) { return std::hypot(z[0], z[1]); }

Complex quotient(Complex a, Complex b);

/// The principal one. That of a negative number lies on the positive imaginary axis.
Complex square_root(Complex z);

/// z·2^exponent.
Complex scaled(Complex z, int exponent);

/// y += factor·x.
void add_multiple(Complex factor, const Complex* x, Complex* y, size_t n);

/// Takes (x, y) to (c·x + s·y, c·y - conj(s)·x), for n elements that lie `stride` apart.
void rotate_pairs(double c, Complex s, Complex* x, Complex* y, size_t n, size_t stride);

}  // namespace nd::kernels::schur
