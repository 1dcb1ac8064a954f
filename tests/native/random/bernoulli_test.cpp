#include <gtest/gtest.h>

#include <numeric>

#include "kernels/random/fast_bernoulli.h"
#include "sampling.h"

namespace nd::kernels {
namespace {

const FastState kFast = seed_fast_state(42);
constexpr PhiloxState kPhilox{42, 0, 7};

double sum(const Values& values) { return std::accumulate(values.begin(), values.end(), 0.0); }

template <class State>
void expect_right_frequencies(const State& state) {
  constexpr size_t kSamples = 400000;
  for (const double p : {0.0, 1e-5, 1e-3, 0.3, 0.5, 1 - 1e-5, 1.0}) {
    EXPECT_NEAR(sum(draw(bernoulli, state, {p}, kSamples, DType::kBool)), kSamples * p,
                4 * std::sqrt(kSamples * p * (1 - p)))
        << p;
  }
}

TEST(Bernoulli, FrequenciesAreRight) {
  expect_right_frequencies(kFast);
  expect_right_frequencies(kPhilox);
}

TEST(Bernoulli, EveryDTypeAndLengthGivesTheSameValues) {
  const Values fast = draw(bernoulli, kFast, {0.4}, 4200);
  const Values philox = draw(bernoulli, kPhilox, {0.4}, 4200);
  for (size_t i = 0; !is_complex(static_cast<DType>(i)); ++i) {
    for (const size_t n : {0, 1, 9, 513, 4097}) {
      const auto dtype = static_cast<DType>(i);
      EXPECT_EQ(draw(bernoulli, kFast, {0.4}, n, dtype), Values(fast.begin(), fast.begin() + n));
      EXPECT_EQ(draw(bernoulli, kPhilox, {0.4}, n, dtype),
                Values(philox.begin(), philox.begin() + n));
    }
  }
}

TEST(Bernoulli, EachElementTakesItsOwnProbability) {
  for (const size_t parameters : {2, 3, 511, 512, 513, 1500}) {
    Values p(parameters);
    for (size_t i = 0; i < parameters; ++i) p[i] = i * i % 7 % 2;
    Values expected;
    for (int row = 0; row < 5; ++row) expected.insert(expected.end(), p.begin(), p.end());
    EXPECT_EQ(draw(bernoulli, kFast, p, 5), expected);
    EXPECT_EQ(draw(bernoulli, kPhilox, p, 5), expected);
  }
}

TEST(Bernoulli, TinyProbabilitiesAreExactOnInjectedWords) {
  // 3 * 2^-81 has the digits 0 (16 bits), 0, 1, 0x80000000.
  EXPECT_TRUE(uniform_is_below(0x3p-81, 0, InjectedWords({0, 1, 0x7FFFFFFF}, 0xFFFFFFFF)));
  EXPECT_FALSE(uniform_is_below(0x3p-81, 0, InjectedWords({0, 1, 0x80000000})));
  EXPECT_FALSE(uniform_is_below(0x3p-81, 0, InjectedWords({1})));
  EXPECT_FALSE(uniform_is_below(0x3p-81, 1, InjectedWords({})));

  // The smallest double is bit 30 of word 34.
  std::vector<uint32_t> words(34);
  words.back() = (1U << 30) - 1;
  const InjectedWords just_below(words, 0xFFFFFFFF);
  EXPECT_TRUE(uniform_is_below(0x1p-1074, 0, just_below));
  EXPECT_EQ(just_below.taken(), 34U);
  words.back() = 1U << 30;
  EXPECT_FALSE(uniform_is_below(0x1p-1074, 0, InjectedWords(words)));
}

TEST(Bernoulli, EndsOfTheRangeAreExactOnInjectedWords) {
  EXPECT_FALSE(uniform_is_below(0, 0, InjectedWords({})));
  EXPECT_TRUE(uniform_is_below(1, 0xFFFF, InjectedWords({}, 0xFFFFFFFF)));
  EXPECT_TRUE(uniform_is_below(1 - 0x1p-53, 0xFFFF, InjectedWords({0xFFFFFFFF, 0xF7FFFFFF})));
  EXPECT_FALSE(uniform_is_below(1 - 0x1p-53, 0xFFFF, InjectedWords({0xFFFFFFFF, 0xF8000000})));
}

TEST(Bernoulli, FastStreamSettlesTiesWithTheElementsOwnWords) {
  const FastCall call(kFast);
  uint32_t words[500];
  BlockWords(call, 0).fill(words, 496);
  Values p(992);
  Values expected(p.size());
  for (size_t i = 0; i < p.size(); ++i) {
    p[i] = ((words[i / 2] >> (i % 2 * 16) & 0xFFFF) + 0.25) * 0x1p-16;
    expected[i] = ElementWords(call, i).next() < 0x40000000;
  }
  EXPECT_EQ(draw(bernoulli, kFast, p, 1), expected);
}

TEST(Bernoulli, TensorFlowStreamComparesUniformsAndSettlesTiesWithSpareBlocks) {
  Values p(1001);
  Values expected(p.size());
  for (size_t i = 0; i < p.size(); ++i) {
    const double uniform = (philox_block(kPhilox, i / 4)[i % 4] & 0x7FFFFF) * 0x1p-23;
    const PhiloxBlock spare = philox_block(kPhilox, p.size() + i);
    const double excess = static_cast<double>(i % 5) / 4;
    p[i] = uniform + excess * 0x1p-23;
    expected[i] = uniform_from_words(spare[0], spare[1]) < excess;
  }
  EXPECT_EQ(draw(bernoulli, kPhilox, p, 1), expected);
}

TEST(Bernoulli, BlocksMayBeFilledInAnyOrder) {
  const Values p = {0.2, 0.5, 0.9};
  const auto read = reader_of(p);
  Values values(3 * 5000);
  for (const size_t block : {3, 1, 0, 2}) {
    FastBernoulli(kFast, read, {values.data(), DType::kFloat64, 5000, 3}).fill_block(block);
  }
  EXPECT_EQ(values, draw(bernoulli, kFast, p, 5000));
}

}  // namespace
}  // namespace nd::kernels
