#include "kernels/complex/number.h"

#include <cmath>
#include <new>

namespace nd::kernels {

Complexes allocate_complexes(uint64_t count) {
  if (count > INT32_MAX / sizeof(Complex)) throw std::bad_alloc();
  return std::make_unique_for_overwrite<Complex[]>(count);
}

Complex quotient(Complex a, Complex b) {
  // A quarter turn of both makes the divisor's real part the larger.
  if (std::fabs(b[0]) < std::fabs(b[1])) return quotient(times_minus_i(a), times_minus_i(b));
  if (b[0] == 0 && b[1] == 0) return a / 0.0;
  const double ratio = b[1] / b[0];
  return (a + times_minus_i(a) * ratio) / (b[0] + b[1] * ratio);
}

[[gnu::noinline]] void add_scaled(Complex factor, const Complex* x, Complex* y, size_t n) {
#pragma clang loop unroll_count(2)
  for (size_t i = 0; i < n; ++i) y[i] += times(x[i], factor);
}

}  // namespace nd::kernels
