#pragma once

#include "kernels/complex/number.h"

namespace nd::kernels {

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
