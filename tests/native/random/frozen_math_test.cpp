#include "kernels/random/frozen_math.h"

#include <gtest/gtest.h>

#include "sampling.h"

namespace nd::kernels {
namespace {

double ulps(double found, long double exact) {
  return std::fabs(found - exact) / std::ldexp(1.0L, std::ilogb(exact) - 52);
}

TEST(FrozenMath, ExpIsWithinOneUlp) {
  for (int i = -50000; i <= 50000; ++i) {
    const double x = i * (708.0 / 50000);
    ASSERT_LE(ulps(frozen_exp(x), std::exp(static_cast<long double>(x))), 1) << x;
  }
  EXPECT_EQ(frozen_exp(-1e-300), 1);
}

TEST(FrozenMath, LogIsWithinOneAndAHalfUlps) {
  for (int i = -50000; i < 50000; ++i) {
    for (const double x :
         {std::exp((i + 0.5) * 0.014), 1 + (i + 0.5) * 1e-5, 1 + (i + 0.5) * 1e-14}) {
      ASSERT_LE(ulps(frozen_log(x), std::log(static_cast<long double>(x))), 1.5) << x;
    }
  }
  EXPECT_EQ(frozen_log(1), 0);
}

TEST(FrozenMath, PoissonProbabilitiesAgreeWithExtendedPrecision) {
  for (const double rate : {1e-300, 0.3, 1.0, 15.99, 16.0, 16.5, 100.25, 999.0}) {
    const long double exact = poisson_probability(std::floor(rate), rate);
    EXPECT_NEAR(poisson_mode_probability(rate) / exact, 1, 3e-15) << rate;
    for (int count = 16; count < 2 * rate; ++count) {
      const double weight = std::log(poisson_probability(count, rate) * std::sqrt(kTwoPi * count));
      ASSERT_NEAR(poisson_log_weight(count, rate), weight, 1e-14 * (1 - weight)) << count;
    }
  }
}

TEST(FrozenMath, PoissonWeightKeepsItsPrecisionAtHugeRates) {
  for (const double rate : {1e12, 1e15, 9e15}) {
    for (int deviations = -9; deviations <= 9; ++deviations) {
      const double gap = std::floor(deviations * std::sqrt(rate));
      const long double x = static_cast<long double>(gap) / rate;
      const double weight = -gap * x * (0.5L - x / 6 + x * x / 12) - 1 / (12 * (rate + gap));
      EXPECT_NEAR(poisson_log_weight(rate + gap, rate), weight, 1e-15 * (1 - weight));
    }
  }
}

}  // namespace
}  // namespace nd::kernels
