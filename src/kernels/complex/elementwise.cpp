#include "kernels/complex/elementwise.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numbers>

#include "kernels/complex/functions.h"
#include "kernels/elementwise/arithmetic.h"
#include "kernels/elementwise/comparison.h"
#include "kernels/math/elementary.h"

namespace nd::kernels {
namespace {

using Inputs = const void* const*;
using Unary = Complex (*)(Complex);

const Complex* numbers(Inputs inputs, size_t i) { return static_cast<const Complex*>(inputs[i]); }

/// For a function that treats each part alone.
template <const Loops& kLoops, DType kPart>
void by_parts(Inputs inputs, void* output, size_t count) {
  kLoops[kPart](inputs, output, 2 * count);
}

template <class T>
void join_parts(Inputs inputs, void* output, size_t count) {
  const T* re = static_cast<const T*>(inputs[0]);
  const T* im = static_cast<const T*>(inputs[1]);
  T* z = static_cast<T*>(output);
  size_t i = 0;
#pragma clang loop unroll(disable)
  for (; i + kLanes<T> <= count; i += kLanes<T>) {
    store(z + 2 * i, xsimd::zip_lo(load(re + i), load(im + i)));
    store(z + 2 * i + kLanes<T>, xsimd::zip_hi(load(re + i), load(im + i)));
  }
#pragma clang loop vectorize(disable) unroll(disable)
  for (; i < count; ++i) {
    z[2 * i] = re[i];
    z[2 * i + 1] = im[i];
  }
}

/// Two complex64 at a time. An odd one at the end fills half a vector.
template <Vector<float> (*kFunction)(Vector<float>, Vector<float>), size_t kSecond>
void by_twos(Inputs inputs, void* output, size_t count) {
  const auto step = [&](size_t i, size_t bytes) {
    Vector<float> a{};
    Vector<float> b{};
    std::memcpy(&a, static_cast<const float*>(inputs[0]) + 2 * i, bytes);
    std::memcpy(&b, static_cast<const float*>(inputs[kSecond]) + 2 * i, bytes);
    const Vector<float> y = kFunction(a, b);
    std::memcpy(static_cast<float*>(output) + 2 * i, &y, bytes);
  };
#pragma clang loop unroll(disable)
  for (size_t i = 0; i + 2 <= count; i += 2) step(i, 16);
  if (count % 2 != 0) step(count - 1, 8);
}

Vector<float> two_products(Vector<float> z, Vector<float> w) {
  const Vector<float> crossed =
      __builtin_shufflevector(z, z, 1, 0, 3, 2) * __builtin_shufflevector(w, w, 1, 1, 3, 3);
  return z * __builtin_shufflevector(w, w, 0, 0, 2, 2) + crossed * Vector<float>{-1, 1, -1, 1};
}

Vector<float> two_conjugates(Vector<float> z, Vector<float>) {
  return z * Vector<float>{1, -1, 1, -1};
}

/// Of the first input and that one.
template <auto kFunction, size_t kSecond = 1>
void each(Inputs inputs, void* output, size_t count) {
  const Complex* a = numbers(inputs, 0);
  const Complex* b = numbers(inputs, kSecond);
  auto* y = static_cast<decltype(kFunction(*a, *b))*>(output);
#pragma clang loop vectorize(disable) unroll(disable)
  for (size_t i = 0; i < count; ++i) y[i] = kFunction(a[i], b[i]);
}

[[gnu::noinline]] void each_by_call(Inputs inputs, void* output, size_t count, Unary function) {
#pragma clang loop unroll(disable)
  for (size_t i = 0; i < count; ++i)
    static_cast<Complex*>(output)[i] = function(numbers(inputs, 0)[i]);
}

template <Unary kFunction>
void called(Inputs inputs, void* output, size_t count) {
  each_by_call(inputs, output, count, kFunction);
}

Complex times_i(Complex z) { return swapped(conjugate(z)); }

/// The circular function for a hyperbolic one, or the reverse.
template <Unary kFunction>
Complex turned(Complex z) {
  return times_minus_i(kFunction(times_i(z)));
}

/// Phases are common enough to deserve the vector loops, wherever a plain product is right.
void exponentials(Inputs inputs, void* output, size_t count) {
  constexpr size_t kChunk = 256;
  constexpr double kMaxExponent = 700;
  double magnitudes[kChunk];
  double cosines[kChunk];
  double sines[kChunk];
  const auto in_place = [](const Loops& loops, double* values, size_t size) {
    const void* input = values;
    loops[DType::kFloat64](&input, values, size);
  };
  for (size_t done = 0; done < count; done += kChunk) {
    const Complex* z = numbers(inputs, 0) + done;
    const size_t size = std::min(kChunk, count - done);
#pragma clang loop vectorize(disable) unroll(disable)
    for (size_t i = 0; i < size; ++i) {
      magnitudes[i] = z[i][0];
      cosines[i] = sines[i] = z[i][1];
    }
    in_place(kExp, magnitudes, size);
    in_place(kCos, cosines, size);
    in_place(kSin, sines, size);
#pragma clang loop vectorize(disable) unroll(disable)
    for (size_t i = 0; i < size; ++i) {
      static_cast<Complex*>(output)[done + i] = std::fabs(z[i][0]) < kMaxExponent
                                                    ? Complex{cosines[i], sines[i]} * magnitudes[i]
                                                    : complex::exp(z[i]);
    }
  }
}

bool are_equal(Complex a, Complex b) { return a[0] == b[0] && a[1] == b[1]; }
bool differ(Complex a, Complex b) { return !are_equal(a, b); }
bool has_infinity(Complex z, Complex) { return std::isinf(z[0]) || std::isinf(z[1]); }
bool is_finite(Complex z, Complex) { return std::isfinite(z[0]) && std::isfinite(z[1]); }
Complex conjugate_first(Complex z, Complex) { return conjugate(z); }

Complex cosine(Complex z) { return complex::cosh(times_i(z)); }
Complex logarithm2(Complex z) { return complex::log(z) * std::numbers::log2e; }
Complex logarithm10(Complex z) { return complex::log(z) * std::numbers::log10e; }
Complex reciprocal_root(Complex z) { return quotient(Complex{1, 0}, complex::sqrt(z)); }

Complex tanh_slope(Complex z) {
  const Complex secant = quotient(Complex{1, 0}, complex::cosh(z));
  // Beyond this, cosh overflows.
  return std::fabs(z[0]) > 700 ? Complex{0, 0} : times(secant, secant);
}

struct Row {
  const Loops* real_loops;
  Loop wide;
  Loop narrow = nullptr;
};

template <const Loops& kLoops>
constexpr Row kByParts{&kLoops, by_parts<kLoops, DType::kFloat64>,
                       by_parts<kLoops, DType::kFloat32>};

constexpr Row kRows[] = {
    kByParts<kAdd>,
    kByParts<kSubtract>,
    kByParts<kNegative>,
    {&kMultiply, each<times>, by_twos<two_products, 1>},
    {&kSquare, each<times, 0>, by_twos<two_products, 0>},
    {&kDivide, each<quotient>},
    {&kEqual, each<are_equal>},
    {&kNotEqual, each<differ>},
    {&kIsNaN, each<differ, 0>},
    {&kIsInfinite, each<has_infinity, 0>},
    {&kIsFinite, each<is_finite, 0>},
    {&kExp, exponentials},
    {&kExp2, called<complex::exp2>},
    {&kExpm1, called<complex::expm1>},
    {&kLog, called<complex::log>},
    {&kLog1p, called<complex::log1p>},
    {&kLog2, called<logarithm2>},
    {&kLog10, called<logarithm10>},
    {&kSqrt, called<complex::sqrt>},
    {&kRsqrt, called<reciprocal_root>},
    {&kPow, each<complex::pow>},
    {&kSin, called<turned<complex::sinh>>},
    {&kCos, called<cosine>},
    {&kTan, called<turned<complex::tanh>>},
    {&kSinh, called<complex::sinh>},
    {&kCosh, called<complex::cosh>},
    {&kTanh, called<complex::tanh>},
    {&kTanhSlope, called<tanh_slope>},
    {&kAsin, called<complex::asin>},
    {&kAcos, called<complex::acos>},
    {&kAtan, called<turned<complex::atanh>>},
    {&kAsinh, called<turned<complex::asin>>},
    {&kAcosh, called<complex::acosh>},
    {&kAtanh, called<complex::atanh>},
};

}  // namespace

Loop complex_loop(const Loops& real_loops, DType& dtype) {
  const Row* row = std::ranges::find(kRows, &real_loops, &Row::real_loops);
  if (row == std::end(kRows)) return nullptr;
  if (!row->narrow) dtype = DType::kComplex128;
  return dtype == DType::kComplex128 ? row->wide : row->narrow;
}

constexpr Loops kJoinParts =
    Loops().with(DType::kComplex64, join_parts<float>).with(DType::kComplex128, join_parts<double>);

constexpr Loops kConjugate = Loops()
                                 .with(DType::kComplex64, by_twos<two_conjugates, 0>)
                                 .with(DType::kComplex128, each<conjugate_first, 0>);

void choose_complex128(const void* const* inputs, void* output, size_t count) {
  const auto* flags = static_cast<const uint8_t*>(inputs[0]);
#pragma clang loop unroll(disable)
  for (size_t i = 0; i < count; ++i)
    static_cast<Complex*>(output)[i] = numbers(inputs, flags[i] ? 1 : 2)[i];
}

}  // namespace nd::kernels
