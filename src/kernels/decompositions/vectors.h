#pragma once

#include <cstddef>

// The loops over contiguous vectors that the decompositions are made of.
namespace nd::kernels {

/// Summed pairwise.
double dot(const double* x, const double* y, size_t n);

/// y += factor·x.
void add_scaled(double factor, const double* x, double* y, size_t n);

/// The plane rotation that takes (x, y) to (c·x + s·y, c·y - s·x).
struct Rotation {
  double c;
  double s;
};

void rotate(Rotation rotation, double* x, double* y, size_t n);

/// NaN if any element is NaN.
double largest_magnitude(const double* x, size_t n);

/// Multiplies by 2^exponent, which need not be a double itself.
void scale_by_power_of_two(int exponent, double* x, size_t n);

/// Scales finite values by a power of two so that the largest lies in [1, 2), and returns the
/// exponent that undoes it.
int normalize(double* x, size_t n);

/// The 2-norm. It overflows or underflows only if the result must. T is float or double.
template <class T>
T euclidean_norm(const T* x, size_t n);

}  // namespace nd::kernels
