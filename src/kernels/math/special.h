#pragma once

#include <cstddef>

// Contiguous loops of the special functions, for float and double, as SciPy defines them. They
// compute in double, and give NaN outside their domains. The output may be one of the inputs.
namespace nd::kernels {

// clang-format off
template <class T> void lgamma_loop(const void* const* inputs, void* output, size_t count);
template <class T> void digamma_loop(const void* const* inputs, void* output, size_t count);
template <class T> void erfinv_loop(const void* const* inputs, void* output, size_t count);

// polygamma(n, x), and Hurwitz's zeta(x, q).
template <class T> void polygamma_loop(const void* const* inputs, void* output, size_t count);
template <class T> void zeta_loop(const void* const* inputs, void* output, size_t count);

// Of (a, x): the regularised incomplete gamma function, its complement, and its derivative by a.
template <class T> void igamma_loop(const void* const* inputs, void* output, size_t count);
template <class T> void igammac_loop(const void* const* inputs, void* output, size_t count);
template <class T> void igamma_grad_a_loop(const void* const* inputs, void* output, size_t count);

// Of (a, b, x): the regularised incomplete beta function, and its derivatives by a and by b.
template <class T> void betainc_loop(const void* const* inputs, void* output, size_t count);
template <class T> void betainc_grad_a_loop(const void* const* inputs, void* output, size_t count);
template <class T> void betainc_grad_b_loop(const void* const* inputs, void* output, size_t count);
// clang-format on

}  // namespace nd::kernels
