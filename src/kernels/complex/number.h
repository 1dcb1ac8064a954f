#pragma once

#include <memory>

#include "kernels/simd.h"

namespace nd::kernels {

/// A real and an imaginary part.
using Complex = Vector<double>;
using Complexes = std::unique_ptr<Complex[]>;

/// Uninitialised.
Complexes allocate_complexes(uint64_t count);

inline Complex conjugate(Complex z) { return z * Complex{1, -1}; }
inline Complex swapped(Complex z) { return __builtin_shufflevector(z, z, 1, 0); }
inline Complex times_minus_i(Complex z) { return conjugate(swapped(z)); }
inline Complex times(Complex z, Complex w) {
  return z * w[0] + swapped(z) * (Complex{-1, 1} * w[1]);
}

/// y += factor·x.
void add_scaled(Complex factor, const Complex* x, Complex* y, size_t n);

/// By Smith's method, which squares neither part of the divisor.
Complex quotient(Complex a, Complex b);

}  // namespace nd::kernels
