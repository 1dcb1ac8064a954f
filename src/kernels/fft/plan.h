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

/// exp(-2πi k/n) for each k below `count`.
Complexes roots_of_unity(size_t n, size_t count);

/// The tables for forward transforms of one length: Stockham passes if its prime factors are at
/// most 7, and otherwise Bluestein's convolution at a length whose factors are.
class FftPlan {
 public:
  explicit FftPlan(size_t length);

  size_t length() const { return length_; }
  /// The elements that each buffer of transform() must hold.
  size_t capacity() const { return padded_; }

  /// Overwrites both buffers, and returns the one that holds the transform of `data`.
  Complex* transform(Complex* data, Complex* spare) const;

 private:
  Complex* run_passes(Complex* data, Complex* spare) const;

  size_t length_;
  size_t padded_;
  Complexes roots_;
  Complexes chirp_;
  Complexes chirp_spectrum_;
};

}  // namespace nd::kernels
