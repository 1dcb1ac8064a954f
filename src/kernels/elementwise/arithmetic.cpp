#include "kernels/elementwise/arithmetic.h"

#include "kernels/elementwise/make_loops.h"

namespace nd::kernels {
namespace {

template <class Function>
constexpr Loops wrapping(Function function) {
  return for_floats<Vectorised>(function) | for_either_sign<Vectorised>(function);
}

template <class Function>
constexpr Loops arithmetic(Function function) {
  return for_floats<Unrolled>(function) | for_either_sign<Vectorised>(function);
}

template <class Function>
constexpr Loops arithmetic_at_every_width(Function function) {
  return arithmetic(function) | for_either_sign_narrow<Vectorised>(function);
}

constexpr auto kLarger = [](auto a, auto b) { return a < b ? b : a; };
constexpr auto kSmaller = [](auto a, auto b) { return b < a ? b : a; };
constexpr auto kLargerOrNaN = [](auto a, auto b) { return __builtin_elementwise_maximum(a, b); };
constexpr auto kSmallerOrNaN = [](auto a, auto b) { return __builtin_elementwise_minimum(a, b); };

// Of unsigned lanes, so that the lowest integer wraps.
constexpr auto kSignedMagnitude = [](auto x) { return x < -x ? x : -x; };
constexpr Loops kSignedAbs = for_unsigned<Vectorised>(kSignedMagnitude);

}  // namespace

constexpr Loops kAdd = arithmetic_at_every_width([](auto a, auto b) { return a + b; });
constexpr Loops kSubtract = arithmetic_at_every_width([](auto a, auto b) { return a - b; });
constexpr Loops kMultiply = arithmetic([](auto a, auto b) { return a * b; });
constexpr Loops kNegative = wrapping([](auto x) { return -x; });
constexpr Loops kSquare = wrapping([](auto x) { return x * x; });

constexpr Loops kAbs = for_floats<Vectorised>([](auto x) { return __builtin_elementwise_abs(x); })
                           .with(DType::kInt32, kSignedAbs[DType::kUInt32])
                           .with(DType::kInt64, kSignedAbs[DType::kUInt64]);

constexpr Loops kSign = for_numbers<Vectorised>([]<class V>(V x) {
  constexpr V kZero{};
  return x > kZero ? kZero + 1 : x < kZero ? kZero - 1 : x + kZero;  // the sum turns -0 into 0
});

constexpr Loops kDivide = for_floats<Vectorised>([](auto a, auto b) { return a / b; });
constexpr Loops kUnchanged = for_floats<Vectorised>([](auto x) { return x; });
constexpr Loops kReciprocal = for_floats<Vectorised>([](auto x) { return 1 / x; });
constexpr Loops kCube = for_floats<Vectorised>([](auto x) { return x * x * x; });
constexpr Loops kCopysign =
    for_floats<Vectorised>([](auto a, auto b) { return __builtin_elementwise_copysign(a, b); });

constexpr Loops kIntegerPower = for_either_sign<OneByOne>([]<class T>(T base, T exponent) {
  T power = 1;
  for (; exponent != 0; exponent >>= 1, base *= base) power *= exponent & 1 ? base : 1;
  return power;
});

constexpr Loops kMaximum = for_floats<Vectorised>(kLargerOrNaN) | for_integers<Vectorised>(kLarger);
constexpr Loops kMinimum =
    for_floats<Vectorised>(kSmallerOrNaN) | for_integers<Vectorised>(kSmaller);
constexpr Loops kFmax =
    for_floats<Vectorised>([](auto a, auto b) { return a != a ? b : kLarger(a, b); }) |
    for_integers<Vectorised>(kLarger);
constexpr Loops kFmin =
    for_floats<Vectorised>([](auto a, auto b) { return a != a ? b : kSmaller(a, b); }) |
    for_integers<Vectorised>(kSmaller);

constexpr Loops kClip = for_floats<Vectorised>([](auto x, auto low, auto high) {
                          return kSmallerOrNaN(kLargerOrNaN(x, low), high);
                        }) |
                        for_integers<Vectorised>([](auto x, auto low, auto high) {
                          return kSmaller(kLarger(x, low), high);
                        });

}  // namespace nd::kernels
