#pragma once

#include <cstddef>

// Contiguous loops of the elementary functions, for float and double, with C99's special values.
// Pointers may be unaligned, and the output may be one of the inputs. See docs/accuracy.md.
namespace nd::kernels {

// clang-format off
template <class T> void exp_loop(const void* const* inputs, void* output, size_t count);
template <class T> void exp2_loop(const void* const* inputs, void* output, size_t count);
template <class T> void expm1_loop(const void* const* inputs, void* output, size_t count);
template <class T> void log_loop(const void* const* inputs, void* output, size_t count);
template <class T> void log1p_loop(const void* const* inputs, void* output, size_t count);
template <class T> void log2_loop(const void* const* inputs, void* output, size_t count);
template <class T> void log10_loop(const void* const* inputs, void* output, size_t count);
template <class T> void sqrt_loop(const void* const* inputs, void* output, size_t count);
template <class T> void rsqrt_loop(const void* const* inputs, void* output, size_t count);
template <class T> void cbrt_loop(const void* const* inputs, void* output, size_t count);
template <class T> void sin_loop(const void* const* inputs, void* output, size_t count);
template <class T> void cos_loop(const void* const* inputs, void* output, size_t count);
template <class T> void tan_loop(const void* const* inputs, void* output, size_t count);
template <class T> void asin_loop(const void* const* inputs, void* output, size_t count);
template <class T> void acos_loop(const void* const* inputs, void* output, size_t count);
template <class T> void atan_loop(const void* const* inputs, void* output, size_t count);
template <class T> void sinh_loop(const void* const* inputs, void* output, size_t count);
template <class T> void cosh_loop(const void* const* inputs, void* output, size_t count);
template <class T> void tanh_loop(const void* const* inputs, void* output, size_t count);
template <class T> void asinh_loop(const void* const* inputs, void* output, size_t count);
template <class T> void acosh_loop(const void* const* inputs, void* output, size_t count);
template <class T> void atanh_loop(const void* const* inputs, void* output, size_t count);
template <class T> void sigmoid_loop(const void* const* inputs, void* output, size_t count);
template <class T> void softplus_loop(const void* const* inputs, void* output, size_t count);
template <class T> void erf_loop(const void* const* inputs, void* output, size_t count);
template <class T> void erfc_loop(const void* const* inputs, void* output, size_t count);

// Two inputs: pow(base, exponent), atan2(y, x).
template <class T> void pow_loop(const void* const* inputs, void* output, size_t count);
template <class T> void atan2_loop(const void* const* inputs, void* output, size_t count);
template <class T> void hypot_loop(const void* const* inputs, void* output, size_t count);
template <class T> void logaddexp_loop(const void* const* inputs, void* output, size_t count);
// clang-format on

}  // namespace nd::kernels
