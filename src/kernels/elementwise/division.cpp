#include "kernels/elementwise/division.h"

#include <cmath>

#include "kernels/elementwise/batched.h"
#include "kernels/elementwise/make_loops.h"
#include "kernels/math/lanes.h"

namespace nd::kernels {
namespace {

using math::constant;

[[gnu::noinline]] Batch<double> fmod_by_lanes(Batch<double> a, Batch<double> b) {
  return {std::fmod(a.get(0), b.get(0)), std::fmod(a.get(1), b.get(1))};
}

/// std::fmod, without its loop over bits where the quotient is small. The divisor is split so that
/// both products and both differences are exact.
[[gnu::always_inline]] inline Batch<double> exact_fmod(Batch<double> a, Batch<double> b) {
  const auto dividend = abs(a);
  const auto divisor = abs(b);
  const auto quotient = trunc(dividend / divisor);
  if (!all((quotient < constant<double, 0x1p24>()) &
           (dividend + divisor < constant<double, 0x1p1023>()))) [[unlikely]] {
    return fmod_by_lanes(a, b);
  }
  const auto leading = math::leading_bits<26>(divisor);
  const auto rest = (dividend - quotient * leading) - quotient * (divisor - leading);
  // The division may have rounded up to a whole number.
  return (rest + math::only_where(rest < Batch<double>(0), divisor)) | math::sign_of(a);
}

[[gnu::always_inline]] inline Batch<float> exact_fmod(Batch<float> a, Batch<float> b) {
  const math::Widened dividend = math::widen(a);
  const math::Widened divisor = math::widen(b);
  return math::narrow(exact_fmod(dividend.low, divisor.low),
                      exact_fmod(dividend.high, divisor.high));
}

/// Whether truncation went up, so that the floored quotient is one less.
template <class T>
[[gnu::always_inline]] inline auto overshoots(T truncated_rest, T divisor) {
  return (truncated_rest != T(0)) & ((truncated_rest < T(0)) ^ (divisor < T(0)));
}

template <class T>
[[gnu::always_inline]] inline Batch<T> float_fmod(Batch<T> a, Batch<T> b) {
  return exact_fmod(a, b);
}

template <class T>
[[gnu::always_inline]] inline Batch<T> float_remainder(Batch<T> a, Batch<T> b) {
  const Batch<T> rest = exact_fmod(a, b);
  return abs(rest + math::only_where(overshoots(rest, b), b)) | math::sign_of(b);
}

/// From the exact remainder, as in NumPy: floor(1 / 0.1) is 10, but 0.1 goes into 1 nine times.
template <class T>
[[gnu::always_inline]] inline Batch<T> float_floor_divide(Batch<T> a, Batch<T> b) {
  const Batch<T> one = constant<T, 1>();
  const Batch<T> rest = exact_fmod(a, b);
  const Batch<T> nearly = (a - rest) / b - math::only_where(overshoots(rest, b), one);
  const Batch<T> below = floor(nearly);
  const Batch<T> whole = below + math::only_where(nearly - below > constant<T, 0.5>(), one);
  return select(b == Batch<T>(0), a / b, abs(whole) | math::sign_of(a ^ b));
}

constexpr auto kTruncatedQuotient = []<class T>(T a, T b) -> T {
  if (std::is_signed_v<T> && b == T(-1)) return -static_cast<std::make_unsigned_t<T>>(a);
  return b == 0 ? 0 : a / b;
};

constexpr auto kTruncatedRest = []<class T>(T a, T b) -> T {
  return b == 0 || (std::is_signed_v<T> && b == T(-1)) ? 0 : a % b;
};

constexpr auto kFlooredQuotient = []<class T>(T a, T b) -> T {
  const T quotient = kTruncatedQuotient(a, b);
  return b == 0 || b == -1 ? quotient : quotient - overshoots<T>(a - quotient * b, b);
};

constexpr auto kFlooredRest = []<class T>(T a, T b) -> T {
  const T rest = kTruncatedRest(a, b);
  return rest + overshoots(rest, b) * b;
};

constexpr Loops kUnsignedQuotient = for_unsigned<OneByOne>(kTruncatedQuotient);
constexpr Loops kUnsignedRest = for_unsigned<OneByOne>(kTruncatedRest);

}  // namespace

constexpr Loops kTruncateDivide =
    for_floats<Vectorised>([](auto a, auto b) { return __builtin_elementwise_trunc(a / b); }) |
    for_signed<OneByOne>(kTruncatedQuotient) | kUnsignedQuotient;

constexpr Loops kFmod = kBatched<float_fmod<float>, float_fmod<double>> |
                        for_signed<OneByOne>(kTruncatedRest) | kUnsignedRest;

constexpr Loops kFloorDivide = kBatched<float_floor_divide<float>, float_floor_divide<double>> |
                               for_signed<OneByOne>(kFlooredQuotient) | kUnsignedQuotient;

constexpr Loops kRemainder = kBatched<float_remainder<float>, float_remainder<double>> |
                             for_signed<OneByOne>(kFlooredRest) | kUnsignedRest;

}  // namespace nd::kernels
