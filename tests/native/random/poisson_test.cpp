#include <gtest/gtest.h>

#include <limits>

#include "core/error.h"
#include "kernels/random/fast_poisson.h"
#include "kernels/random/poisson_inversion.h"
#include "sampling.h"

namespace nd::kernels {
namespace {

const FastState kFast = seed_fast_state(42);
constexpr PhiloxState kPhilox{42, 0, 7};
constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// Pearson's statistic in standard deviations from its mean (Wilson and Hilferty's transform).
double misfit(const Values& counts, double rate) {
  // A bin ends at each of these counts; the last one is open.
  const double deviation = std::sqrt(rate);
  Values ends;
  Values cumulative;
  if (rate > 1e9) {  // the normal limit, to within 1e-5
    for (int z = -12; z <= 12; ++z) {
      ends.push_back(std::floor(rate + z * deviation / 4));
      cumulative.push_back(std::erfc(-z / 4.0 / std::sqrt(2)) / 2);
    }
  } else {
    const double least = 20.0 / counts.size();
    double sum = 0;
    for (int count = std::max(0.0, rate - 8 * deviation); sum < 1 - least; ++count) {
      sum += poisson_probability(count, rate);
      const bool wide_enough = ends.empty() || count - ends.back() >= deviation / 8;
      if (sum < least || sum > 1 - least || !wide_enough) continue;
      ends.push_back(count);
      cumulative.push_back(sum);
    }
  }
  cumulative.push_back(1);

  Values observed(cumulative.size());
  for (const double count : counts)
    ++observed[std::ranges::lower_bound(ends, count) - ends.begin()];
  double statistic = 0;
  for (size_t bin = 0; bin < observed.size(); ++bin) {
    const double expected = counts.size() * (cumulative[bin] - (bin > 0 ? cumulative[bin - 1] : 0));
    statistic += std::pow(observed[bin] - expected, 2) / expected;
  }
  const double variance = 2.0 / (9 * ends.size());
  return (std::cbrt(statistic / ends.size()) - (1 - variance)) / std::sqrt(variance);
}

TEST(Poisson, BothStreamsFitTheDistribution) {
  FastState fast = kFast;
  PhiloxState philox = kPhilox;
  for (const double rate : {0.01, 4.0, 10.0, 100.5, 16383.0, 16384.0, 1e6, 1e12}) {
    EXPECT_LT(misfit(draw(poisson, fast, {rate}, 50000), rate), 3.5) << rate;
    EXPECT_LT(misfit(draw(poisson, philox, {rate}, 50000), rate), 3.5) << rate;
    ++fast.calls;
    philox.advance(256 * 50000);
  }
}

TEST(Poisson, FastStreamIsAccurateAtItsLargestRate) {
  const double rate = largest_fast_poisson_rate(DType::kFloat64);
  const Values counts = draw(poisson, kFast, {rate}, 100000);
  EXPECT_LT(misfit(counts, rate), 3.5);
  const auto odd = std::ranges::count_if(counts, [](double k) { return std::fmod(k, 2) == 1; });
  EXPECT_NEAR(odd, 50000, 4 * std::sqrt(25000));
}

TEST(Poisson, FastStreamCountsAreThoseOfPlainInversion) {
  Values rates(kFastBlock);
  for (size_t i = 0; i < rates.size(); ++i) rates[i] = 1e-3 * std::pow(1.004, i * 77 % kFastBlock);
  const Values counts = draw(poisson, kFast, rates, 1);
  const FastCall call(kFast);
  uint32_t words[kFastBlock];
  BlockWords(call, 0).fill(words, kFastBlock);
  for (size_t i = 0; i < rates.size(); ++i) {
    ElementWords rest(call, i);
    ASSERT_EQ(counts[i], invert_poisson(rates[i], words[i], [&] { return rest.next(); })) << i;
  }
}

TEST(Poisson, FastStreamCountDependsOnlyOnItsIndexAndRate) {
  const Values rates = {0, 1e-12, 0.7, 9.5, 42, 3000, 1e5};
  const Values mixed = draw(poisson, kFast, rates, 1500);
  for (size_t r = 0; r < rates.size(); ++r) {
    const Values alone = draw(poisson, kFast, {rates[r]}, mixed.size());
    for (size_t i = r; i < mixed.size(); i += rates.size()) ASSERT_EQ(mixed[i], alone[i]) << i;
    for (const size_t n : {0, 1, 9, 513}) {
      EXPECT_EQ(draw(poisson, kFast, {rates[r]}, n), Values(alone.begin(), alone.begin() + n));
    }
  }
}

TEST(Poisson, TablesForAFewRatesGiveTheSameCounts) {
  const Values rates = {0, 0.7, 42, 3000, 1e-9};
  const size_t samples = PoissonTable::kWorthwhileFrom;
  Values with_tables = draw(poisson, kFast, rates, samples + 1);
  with_tables.resize((samples - 1) * rates.size());
  EXPECT_EQ(with_tables, draw(poisson, kFast, rates, samples - 1));
}

TEST(Poisson, FastStreamCountsAreTheSameInEveryDType) {
  for (size_t i = 0; !is_complex(static_cast<DType>(i)); ++i) {
    const auto dtype = static_cast<DType>(i);
    const double largest = largest_fast_poisson_rate(dtype);
    const Values rates = {largest, largest / 100, std::min(largest, 3.0)};
    EXPECT_EQ(draw(poisson, kFast, rates, 300, dtype), draw(poisson, kFast, rates, 300));
  }
}

TEST(Poisson, LargestFastRateIsNearTheLimitYetCannotReachIt) {
  EXPECT_GT(largest_fast_poisson_rate(DType::kInt32), 2.1e9);
  EXPECT_GT(largest_fast_poisson_rate(DType::kFloat32), 1.6e7);
  for (const DType dtype : {DType::kInt8, DType::kUInt8, DType::kFloat16, DType::kFloat32}) {
    const double rate = largest_fast_poisson_rate(dtype);
    const double beyond = largest_exact_integer(dtype) + 1;
    // The tail falls faster than a geometric series.
    EXPECT_LT(poisson_probability(beyond, rate) / (1 - rate / beyond), std::exp(-50));
  }
}

TEST(Poisson, BlocksMayBeFilledInAnyOrder) {
  for (const Values& rates : {Values{100}, Values{0.2, 50, 1e7}}) {
    const auto read = reader_of(rates);
    Values values(15000);
    const Draws out{values.data(), DType::kFloat64, values.size() / rates.size(), rates.size()};
    for (const size_t block : {3, 1, 0, 2}) FastPoisson(kFast, read, out).fill_block(block);
    EXPECT_EQ(values, draw(poisson, kFast, rates, out.samples));
  }
}

template <class State>
void expect_special_rates_pass(const State& state) {
  for (const size_t samples : {1, 3000}) {
    for (const double rate : {0.0, -0.0, -1.0, -1e300, -kInfinity, 5e-324}) {
      EXPECT_EQ(draw(poisson, state, {rate}, samples), Values(samples, 0));
    }
    EXPECT_EQ(draw(poisson, state, {kInfinity}, samples), Values(samples, kInfinity));
    EXPECT_TRUE(std::isnan(draw(poisson, state, {std::nan("")}, samples).back()));
  }
  const Values mixed = draw(poisson, state, {-std::nan(""), 20, kInfinity, -3, 1e6, 2}, 1);
  EXPECT_TRUE(std::isnan(mixed[0]));
  EXPECT_EQ(mixed[2], kInfinity);
  EXPECT_EQ(mixed[3], 0);
  const Values plain = draw(poisson, state, {1, 20, 1, 1, 1e6, 2}, 1);
  for (const size_t i : {1, 4, 5}) EXPECT_EQ(mixed[i], plain[i]);
  EXPECT_TRUE(draw(poisson, state, {}, 5).empty());
}

TEST(Poisson, SpecialRates) {
  expect_special_rates_pass(kFast);
  expect_special_rates_pass(kPhilox);
}

TEST(Poisson, TensorFlowStreamEndsAtHugeRates) {
  for (const double rate : {1e15, 1e30, 1e300, std::numeric_limits<double>::max()}) {
    for (const double count : draw(poisson, kPhilox, {rate}, 1000)) {
      ASSERT_NEAR(count / rate, 1, 1e-5);
    }
  }
}

TEST(Poisson, TensorFlowStreamRedrawsAboveTheDTypeOrFails) {
  EXPECT_EQ(std::ranges::max(draw(poisson, kPhilox, {65700}, 500, DType::kFloat16)), 65504);
  EXPECT_THROW(draw(poisson, kPhilox, {1, 1e6}, 1, DType::kFloat16), Error);
  EXPECT_THROW(draw(poisson, kPhilox, {1e300}, 1, DType::kInt64), Error);
}

}  // namespace
}  // namespace nd::kernels
