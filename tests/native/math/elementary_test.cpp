#include "kernels/math/elementary.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <numbers>
#include <random>
#include <vector>

namespace nd::kernels {
namespace {

template <class T>
constexpr DType kDTypeOf = sizeof(T) == 4 ? DType::kFloat32 : DType::kFloat64;

using Exact = long double;

constexpr double kMaxUlps = 4;

struct Function {
  const char* name;
  const Loops& loops;
  Exact (*exact)(Exact x, Exact y);
  bool is_binary = false;

  template <class T>
  Loop loop() const {
    return loops[kDTypeOf<T>];
  }
};

Exact exact_logaddexp(Exact x, Exact y) {
  if (x == y) return x + std::numbers::ln2_v<Exact>;
  return std::max(x, y) + std::log1p(std::exp(-std::abs(x - y)));
}

#define UNARY_AS(loops, exact) {#loops, loops, [](Exact x, Exact) { return exact; }}
#define UNARY(loops, name) UNARY_AS(loops, std::name(x))
#define BINARY(loops, exact) {#loops, loops, exact, true}

const Function kFunctions[] = {
    UNARY(kExp, exp),
    UNARY(kExp2, exp2),
    UNARY(kExpm1, expm1),
    UNARY(kLog, log),
    UNARY(kLog1p, log1p),
    UNARY(kLog2, log2),
    UNARY(kLog10, log10),
    UNARY(kCbrt, cbrt),
    UNARY(kSin, sin),
    UNARY(kCos, cos),
    UNARY(kTan, tan),
    UNARY(kAsin, asin),
    UNARY(kAcos, acos),
    UNARY(kAtan, atan),
    UNARY(kSinh, sinh),
    UNARY(kCosh, cosh),
    UNARY(kTanh, tanh),
    UNARY(kAsinh, asinh),
    UNARY(kAcosh, acosh),
    UNARY(kAtanh, atanh),
    UNARY(kSqrt, sqrt),
    UNARY(kErf, erf),
    UNARY(kErfc, erfc),
    UNARY_AS(kSigmoid, 1 / (1 + std::exp(-x))),
    UNARY_AS(kSoftplus, exact_logaddexp(x, 0)),
    UNARY_AS(kRsqrt, 1 / std::sqrt(x)),
    BINARY(kPow, std::pow),
    BINARY(kAtan2, std::atan2),
    BINARY(kHypot, std::hypot),
    BINARY(kLogaddexp, exact_logaddexp),
};

/// ND_MATH_DENSITY=50 makes the sweeps that much denser, and prints the worst errors.
const char* const kDensity = std::getenv("ND_MATH_DENSITY");
const size_t kSamples = 8000 * (kDensity ? std::strtoul(kDensity, nullptr, 10) : 1);

template <class T>
struct Arguments {
  std::vector<T> x, y;

  void add(Exact first, Exact second = 0) {
    x.push_back(static_cast<T>(first));
    y.push_back(static_cast<T>(second));
  }

  std::vector<T> results_of(Loop loop) const {
    std::vector<T> results(x.size());
    const void* inputs[] = {x.data(), y.data()};
    loop(inputs, results.data(), results.size());
    return results;
  }
};

class Sampler {
 public:
  double uniform(double low, double high) {
    return low + (high - low) * std::ldexp(static_cast<double>(engine_() >> 11), -53);
  }
  /// Of either sign, with an exponent spread evenly between the two.
  Exact magnitude(int low, int high) {
    const int exponent = low + static_cast<int>(engine_() % (high - low));
    return std::ldexp(Exact{uniform(1, 2)}, exponent) * (engine_() & 1 ? 1 : -1);
  }
  template <class T>
  Exact any() {
    using Limits = std::numeric_limits<T>;
    return magnitude(Limits::min_exponent - Limits::digits, Limits::max_exponent);
  }

 private:
  std::mt19937_64 engine_{7};  // NOLINT(bugprone-random-generator-seed): tests must repeat.
};

template <class T>
std::vector<T> special_values() {
  using Limits = std::numeric_limits<T>;
  const T odd_limit = 2 / Limits::epsilon() - 1;
  std::vector<T> values = {0,
                           Limits::denorm_min(),
                           Limits::min(),
                           0.5,
                           1,
                           1.5,
                           2,
                           3,
                           odd_limit,
                           odd_limit + 1,
                           Limits::max(),
                           Limits::infinity(),
                           Limits::quiet_NaN()};
  for (size_t i = values.size(); i-- > 0;) values.push_back(-values[i]);
  return values;
}

/// Where a function changes method, crosses zero, overflows or underflows.
template <class T>
std::vector<Exact> hard_points() {
  using Limits = std::numeric_limits<T>;
  constexpr Exact kLn2 = std::numbers::ln2_v<Exact>;
  constexpr Exact kRoot2 = std::numbers::sqrt2_v<Exact>;
  std::vector<Exact> points = {kLn2 / 4, kLn2 / 2, kRoot2 - 1, 0.5, kRoot2 / 2, 1,      kRoot2,
                               4,        6,        20,         87,  708,        0x1p22, 0x1p60};
  for (const int exponent : {Limits::max_exponent, Limits::max_exponent + 1,
                             1 - Limits::min_exponent, Limits::digits + 1 - Limits::min_exponent}) {
    points.insert(points.end(), {Exact(exponent), exponent * kLn2, std::sqrt(exponent * kLn2)});
  }
  return points;
}

template <class T>
Arguments<T> unary_arguments() {
  Arguments<T> arguments;
  Sampler sampler;
  for (const T x : special_values<T>()) arguments.add(x);
  const std::vector<Exact> points = hard_points<T>();
  const uint32_t stride = (UINT32_MAX / (4 * kSamples)) | 1;
  for (uint32_t i = 0; i < 4 * kSamples; ++i) {
    arguments.add(sizeof(T) == 4 ? std::bit_cast<float>(i * stride) : sampler.any<T>());
  }
  for (size_t i = 0; i < kSamples; ++i) {
    arguments.add(sampler.magnitude(-30, 30));
    arguments.add(sampler.magnitude(-4, 10));
    arguments.add(sampler.uniform(-2, 2));
    const Exact point = points[i / 2 % points.size()] * (i % 2 ? 1 : -1);
    arguments.add(point * (1 + sampler.magnitude(-std::numeric_limits<T>::digits - 2, -2)));
    arguments.add(std::round(sampler.magnitude(0, 24)) * std::numbers::pi_v<Exact> / 2);
  }
  return arguments;
}

template <class T>
Arguments<T> binary_arguments() {
  Arguments<T> arguments;
  Sampler sampler;
  for (const T x : special_values<T>()) {
    for (const T y : special_values<T>()) arguments.add(x, y);
  }
  for (size_t i = 0; i < kSamples; ++i) {
    arguments.add(sampler.any<T>(), sampler.any<T>());
    arguments.add(sampler.magnitude(-4, 4), sampler.magnitude(-4, 4));
    arguments.add(sampler.magnitude(-60, 2), sampler.magnitude(0, 7));
    arguments.add(sampler.magnitude(-2, 3), std::round(sampler.magnitude(0, 9)));
    const Exact x = sampler.any<T>();
    arguments.add(x, x * sampler.magnitude(-3, 3));
    // Powers of every size, from bases of every size and from bases near 1.
    for (const Exact base :
         {std::abs(x), 1 + sampler.magnitude(-20, -1), Exact{sampler.uniform(0.7, 1.42)}}) {
      arguments.add(base, std::log(std::abs(sampler.any<T>())) / std::log(base));
    }
  }
  return arguments;
}

/// The error in units of the last place of `scale`. A wrong NaN, infinity or sign is infinite.
template <class T>
double ulps(T actual, Exact exact, Exact scale) {
  using Limits = std::numeric_limits<T>;
  constexpr double kWrong = std::numeric_limits<double>::infinity();
  if (std::isnan(exact) || std::isnan(actual)) {
    return std::isnan(exact) && std::isnan(actual) ? 0 : kWrong;
  }
  if (scale == exact && std::signbit(actual) != std::signbit(exact)) return kWrong;
  if (std::isinf(actual) || std::isinf(exact) || scale == 0) {
    return actual == static_cast<T>(exact) ? 0 : kWrong;
  }
  const int exponent = std::max(std::ilogb(scale) + 1, Limits::min_exponent);
  return static_cast<double>(std::ldexp(std::abs(actual - exact), Limits::digits - exponent));
}

template <class T>
void expect_accurate(const Function& function) {
  static const Arguments<T> unary = unary_arguments<T>();
  static const Arguments<T> binary = binary_arguments<T>();
  const Arguments<T>& arguments = function.is_binary ? binary : unary;
  const std::vector<T> results = arguments.results_of(function.loop<T>());
  double worst = 0;
  size_t worst_index = 0;
  for (size_t i = 0; i < results.size(); ++i) {
    const Exact exact = function.exact(arguments.x[i], arguments.y[i]);
    Exact scale = exact;
    if (function.loop<T>() == kLogaddexp[DType::kFloat64]) {
      // The one exception in docs/accuracy.md: a negative argument that cancels the rest.
      const Exact larger = std::max(arguments.x[i], arguments.y[i]);
      if (larger < 0 && exact - larger > std::abs(exact)) scale = exact - larger;
    }
    const double error = ulps(results[i], exact, scale);
    if (error > worst) {
      worst = error;
      worst_index = i;
    }
  }
  if (kDensity) std::printf("%-10s float%zu %.2f\n", function.name, 8 * sizeof(T), worst);
  EXPECT_LE(worst, kMaxUlps) << "at " << arguments.x[worst_index] << ", "
                             << arguments.y[worst_index] << " it gave " << results[worst_index];
}

template <class T>
bool same(T a, T b) {
  return std::isnan(a) ? std::isnan(b) : a == b && std::signbit(a) == std::signbit(b);
}

/// Ordinary values beside special ones, against each alone, for every length of tail and in place.
template <class T>
void expect_independent_elements(const Function& function) {
  Sampler sampler;
  Arguments<T> arguments;
  for (const T special : special_values<T>()) {
    arguments.add(special, sampler.magnitude(-2, 2));
    arguments.add(sampler.magnitude(-2, 6), sampler.magnitude(-2, 2));
    arguments.add(sampler.uniform(0, 1), special);
  }
  const size_t total = arguments.x.size();
  std::vector<T> alone(total);
  for (size_t i = 0; i < total; ++i) {
    const void* inputs[] = {&arguments.x[i], &arguments.y[i]};
    function.loop<T>()(inputs, &alone[i], 1);
  }
  for (size_t start = 0; start <= total; ++start) {
    std::vector<T> values(arguments.x.begin() + start, arguments.x.end());
    const void* inputs[] = {values.data(), arguments.y.data() + start};
    function.loop<T>()(inputs, values.data(), values.size());
    for (size_t i = start; i < total; ++i) {
      ASSERT_PRED2(same<T>, values[i - start], alone[i]) << "of " << arguments.x[i];
    }
  }
}

class MathElementary : public testing::TestWithParam<Function> {};

TEST_P(MathElementary, Float32IsWithinFourUlps) { expect_accurate<float>(GetParam()); }
TEST_P(MathElementary, Float64IsWithinFourUlps) { expect_accurate<double>(GetParam()); }

TEST_P(MathElementary, ResultsDoNotDependOnPositionOrNeighbours) {
  expect_independent_elements<float>(GetParam());
  expect_independent_elements<double>(GetParam());
}

INSTANTIATE_TEST_SUITE_P(Math, MathElementary, testing::ValuesIn(kFunctions),
                         [](const auto& info) { return info.param.name; });

template <class T>
class MathExact : public testing::Test {
 protected:
  static T call(Loop loop, Exact x, Exact y = 0) {
    Arguments<T> arguments;
    arguments.add(x, y);
    return arguments.results_of(loop)[0];
  }
  static bool is_representable(Exact x) { return static_cast<T>(x) == x; }
};

using FloatTypes = testing::Types<float, double>;
TYPED_TEST_SUITE(MathExact, FloatTypes);

TYPED_TEST(MathExact, FamiliarValues) {
  using T = TypeParam;
  constexpr T kPi = std::numbers::pi_v<T>;
  EXPECT_EQ(this->call(kExp[kDTypeOf<T>], 0), 1);
  EXPECT_EQ(this->call(kExp[kDTypeOf<T>], 1), std::numbers::e_v<T>);
  EXPECT_EQ(this->call(kLog[kDTypeOf<T>], 1), 0);
  EXPECT_EQ(this->call(kLog[kDTypeOf<T>], 2), std::numbers::ln2_v<T>);
  EXPECT_EQ(this->call(kCos[kDTypeOf<T>], 0), 1);
  EXPECT_EQ(this->call(kCos[kDTypeOf<T>], kPi), -1);
  EXPECT_EQ(this->call(kSin[kDTypeOf<T>], kPi / 2), 1);
  EXPECT_EQ(this->call(kAsin[kDTypeOf<T>], 1), kPi / 2);
  EXPECT_EQ(this->call(kAcos[kDTypeOf<T>], 0), kPi / 2);
  EXPECT_EQ(this->call(kAcos[kDTypeOf<T>], -1), kPi);
  EXPECT_EQ(this->call(kAtan[kDTypeOf<T>], 1), kPi / 4);
  EXPECT_EQ(this->call(kAtan2[kDTypeOf<T>], 1, 0), kPi / 2);
  EXPECT_EQ(this->call(kAtan2[kDTypeOf<T>], 0, -1), kPi);
  EXPECT_EQ(this->call(kCosh[kDTypeOf<T>], 0), 1);
  EXPECT_EQ(this->call(kSigmoid[kDTypeOf<T>], 0), 0.5);
  EXPECT_EQ(this->call(kErfc[kDTypeOf<T>], 0), 1);
  EXPECT_EQ(this->call(kHypot[kDTypeOf<T>], 3, 4), 5);
}

TYPED_TEST(MathExact, BoundedFunctionsSaturateAtOne) {
  using T = TypeParam;
  Arguments<T> arguments;
  for (int i = 0; i < 8000; ++i) arguments.add(i / 200.0);
  arguments.add(std::numeric_limits<T>::infinity());
  for (const Loop loop : {kTanh[kDTypeOf<T>], kSigmoid[kDTypeOf<T>], kErf[kDTypeOf<T>]}) {
    const std::vector<T> results = arguments.results_of(loop);
    EXPECT_EQ(*std::ranges::max_element(results), 1);
    EXPECT_EQ(results[7999], 1);
    EXPECT_EQ(results.back(), 1);
  }
}

TYPED_TEST(MathExact, PowersOfTwoAndTen) {
  using T = TypeParam;
  using Limits = std::numeric_limits<T>;
  for (int n = Limits::min_exponent - Limits::digits; n < Limits::max_exponent; ++n) {
    const T power = std::ldexp(T{1}, n);
    ASSERT_EQ(this->call(kExp2[kDTypeOf<T>], n), power);
    ASSERT_EQ(this->call(kPow[kDTypeOf<T>], 2, n), power);
    ASSERT_EQ(this->call(kLog2[kDTypeOf<T>], power), n);
  }
  for (int n = Limits::min_exponent10; n <= Limits::max_exponent10; ++n) {
    ASSERT_EQ(this->call(kLog10[kDTypeOf<T>], std::pow(Exact{10}, n)), n);
  }
}

TYPED_TEST(MathExact, RepresentablePowersAndRoots) {
  using T = TypeParam;
  for (int base = 3; base < 2000; ++base) {
    Exact power = base;
    for (int n = 1; this->is_representable(power); ++n, power *= base) {
      ASSERT_EQ(this->call(kPow[kDTypeOf<T>], base, n), power) << base << "^" << n;
      ASSERT_EQ(this->call(kPow[kDTypeOf<T>], -base, n), n % 2 ? -power : power);
      ASSERT_EQ(this->call(kPow[kDTypeOf<T>], base * base, n / 2.0), power);
      if (n == 3) ASSERT_EQ(this->call(kCbrt[kDTypeOf<T>], -power), -base);
    }
  }
  Sampler sampler;
  Arguments<T> first_powers;
  for (size_t i = 0; i < 4 * kSamples; ++i) first_powers.add(sampler.any<T>(), 1);
  EXPECT_EQ(first_powers.results_of(kPow[kDTypeOf<T>]), first_powers.x);
}

}  // namespace
}  // namespace nd::kernels
