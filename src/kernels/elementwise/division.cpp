#include "kernels/elementwise/division.h"

#include <bit>
#include <cmath>

#include "kernels/elementwise/make_loops.h"

namespace nd::kernels {
namespace {

/// std::fmod, without its loop over bits where the quotient is small. The divisor is split so that
/// both products and both differences are exact.
double exact_fmod(double a, double b) {
  const double dividend = std::fabs(a);
  const double divisor = std::fabs(b);
  const double quotient = std::trunc(dividend / divisor);
  if (!(quotient < 0x1p24 && dividend + divisor < 0x1p1023)) return std::fmod(a, b);
  const auto leading = std::bit_cast<double>(std::bit_cast<uint64_t>(divisor) & ~0ULL << 27);
  const double rest = (dividend - quotient * leading) - quotient * (divisor - leading);
  // The division may have rounded up to a whole number.
  return std::copysign(rest < 0 ? rest + divisor : rest, a);
}

constexpr auto kTruncatedQuotient = []<class T>(T a, T b) -> T {
  if (std::is_signed_v<T> && b == T(-1)) return -static_cast<std::make_unsigned_t<T>>(a);
  return b == 0 ? 0 : a / b;
};

constexpr auto kTruncatedRest = []<class T>(T a, T b) -> T {
  if constexpr (std::is_floating_point_v<T>) {
    return static_cast<T>(exact_fmod(a, b));
  } else {
    return b == 0 || (std::is_signed_v<T> && b == T(-1)) ? 0 : a % b;
  }
};

/// Whether truncation went up, so that the floored quotient is one less.
template <class T>
bool overshoots(T truncated_rest, T divisor) {
  return (truncated_rest != 0) & ((truncated_rest < 0) != (divisor < 0));
}

constexpr auto kFlooredQuotient = []<class T>(T a, T b) -> T {
  const T rest = kTruncatedRest(a, b);
  if constexpr (std::is_floating_point_v<T>) {
    if (b == 0) return a / b;
    // From the exact remainder, as in NumPy: floor(1 / 0.1) is 10, but 0.1 goes into 1 nine times.
    const T quotient = (a - rest) / b - static_cast<T>(overshoots(rest, b));
    if (quotient == 0) return std::copysign(T{0}, a / b);
    const T whole = std::floor(quotient);
    return quotient - whole > T{0.5} ? whole + 1 : whole;
  } else {
    return kTruncatedQuotient(a, b) - overshoots(rest, b);
  }
};

constexpr auto kFlooredRest = []<class T>(T a, T b) -> T {
  const T rest = kTruncatedRest(a, b);
  const T moved = rest + (overshoots(rest, b) ? b : 0);
  if constexpr (std::is_floating_point_v<T>) return std::copysign(moved, b);
  return moved;
};

}  // namespace

constexpr Loops kTruncateDivide =
    for_floats<Vectorised>([](auto a, auto b) { return __builtin_elementwise_trunc(a / b); }) |
    for_integers<OneByOne>(kTruncatedQuotient);
constexpr Loops kFmod = for_numbers<OneByOne>(kTruncatedRest);

// Unsigned integers round down and towards zero alike.
constexpr Loops kFloorDivide = for_floats<OneByOne>(kFlooredQuotient) |
                               for_signed<OneByOne>(kFlooredQuotient) | kTruncateDivide;
constexpr Loops kRemainder =
    for_floats<OneByOne>(kFlooredRest) | for_signed<OneByOne>(kFlooredRest) | kFmod;

}  // namespace nd::kernels
