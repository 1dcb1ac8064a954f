#include "kernels/random/poisson_inversion.h"

#include <gtest/gtest.h>

#include "kernels/random/chunks.h"
#include "kernels/random/poisson_estimate.h"
#include "kernels/random/poisson_table.h"
#include "sampling.h"

namespace nd::kernels {
namespace {

/// P(X <= count) or P(X > count).
long double tail_probability(double rate, int count, bool upper) {
  int k = upper ? count + 1 : count;
  long double term = poisson_probability(k, rate);
  long double sum = 0;
  for (; term > sum * 1e-20L; k += upper ? 1 : -1) {
    sum += term;
    term *= upper ? rate / (k + 1.0L) : k / static_cast<long double>(rate);
  }
  return sum;
}

/// The count at the uniform that lies `tail` from 0, or from 1.
int32_t invert_at(double rate, long double tail, bool upper) {
  std::vector<uint32_t> digits;
  for (; tail > 0; tail -= digits.back()) {
    tail *= 0x1p32L;
    digits.push_back(static_cast<uint32_t>(tail));
  }
  const InjectedWords rest({digits.begin() + 1, digits.end()});
  return invert_poisson(rate, upper ? ~digits[0] : digits[0], rest);
}

TEST(PoissonInversion, StepsAreInPlaceFarIntoBothTails) {
  for (const double rate : {1e-200, 1e-12, 0.5, 4.0, 15.5, 100.0, 700.0, 16383.5}) {
    int checked = 0;
    for (int count = 0; count < 22000; count += 1 + count / 100) {
      for (const bool upper : {false, true}) {
        if (upper != (count >= std::floor(rate))) continue;
        const long double tail = tail_probability(rate, count, upper);
        if (tail < 1e-270L || tail > 0.49L) continue;
        ASSERT_EQ(invert_at(rate, tail * (1 - 1e-12L), upper), count + upper) << rate;
        ASSERT_EQ(invert_at(rate, tail * (1 + 1e-12L), upper), count + !upper) << rate;
        ++checked;
      }
    }
    EXPECT_GT(checked, 0) << rate;
  }
}

TEST(PoissonInversion, EndsOnWordsThatAreAllZero) {
  EXPECT_EQ(invert_poisson(4, 0, InjectedWords({})), 0);
  EXPECT_EQ(invert_poisson(5e-324, 0xFFFFFFFF, InjectedWords({})), 0);
  for (const double rate : {1e-12, 4.0, 16383.0}) {
    const int32_t count = invert_poisson(rate, 0xFFFFFFFF, InjectedWords({}));
    EXPECT_LE(tail_probability(rate, count, true), 0x1p-961L);
    EXPECT_GT(tail_probability(rate, count - 1, true), 0x1p-961L);
  }
}

/// A word, and the count that it gives whatever follows it; kUndecided if there is no such count.
struct Probe {
  uint32_t word;
  int32_t count;
};

/// Words at and near each step of the distribution function, where a shortcut would go wrong first.
std::vector<Probe> probes_of(double rate) {
  const int first = std::max(0.0, rate - 9 * std::sqrt(rate));
  std::vector<int64_t> steps;
  long double term = poisson_probability(first, rate);
  for (long double sum = term; steps.empty() || steps.back() < 0xFFFFFFFF; sum += term) {
    steps.push_back(std::min<int64_t>(sum * 0x1p32L, 0xFFFFFFFF));
    term *= static_cast<long double>(rate) / (first + steps.size());
  }
  std::vector<Probe> probes;
  const auto add = [&](int64_t word) {
    if (word < 0 || word > 0xFFFFFFFF) return;
    const auto step = std::lower_bound(steps.begin(), steps.end(), word);
    const int32_t count = first + (step - steps.begin());
    probes.push_back({static_cast<uint32_t>(word), *step == word ? kUndecided : count});
  };
  int64_t previous = 0;
  for (const int64_t step : steps) {
    for (const int64_t word : {step - 2, step - 1, step, step + 1, step + 2}) add(word);
    add((previous + step) / 2);
    previous = step;
  }
  return probes;
}

/// Checks every count that the shortcut decides.
template <class Shortcut>
void expect_no_wrong_count(double rate, Shortcut shortcut) {
  const std::vector<Probe> probes = probes_of(rate);
  size_t decided = 0;
  for_each_chunk(0, probes.size(), [&](size_t first, size_t count) {
    uint32_t words[kDrawChunk] = {};
    int32_t counts[kDrawChunk];
    for (size_t i = 0; i < count; ++i) words[i] = probes[first + i].word;
    shortcut(words, count, counts);
    for (size_t i = 0; i < count; ++i) {
      if (counts[i] == kUndecided) continue;
      ASSERT_EQ(counts[i], probes[first + i].count) << "rate " << rate << ", word " << words[i];
      ++decided;
    }
  });
  EXPECT_GT(decided, 0U) << rate;
}

Values rates_to_probe() {
  Values rates = {1e-300, 1e-12, 1e-9, 9.9999999, 10, 16383.99};
  for (int i = 0; i < 300; ++i) rates.push_back(1e-4 * std::pow(1.065, i));
  for (int i = 0; i < 300; ++i) rates.push_back(5 + i * 0.0371);
  return rates;
}

TEST(PoissonInversion, TableDecidesNoWordWrongly) {
  for (const double rate : rates_to_probe()) {
    const PoissonTable table(rate);
    expect_no_wrong_count(rate, [&](const uint32_t* words, size_t count, int32_t* counts) {
      const bool undecided = table.look_up(words, count, counts);
      EXPECT_EQ(undecided, std::count(counts, counts + count, kUndecided) > 0);
    });
  }
}

TEST(PoissonInversion, EstimateDecidesNoWordWrongly) {
  for (const double rate : rates_to_probe()) {
    const Values rates(kDrawChunk, rate);
    expect_no_wrong_count(rate, [&](const uint32_t* words, size_t count, int32_t* counts) {
      estimate_poisson(rates.data(), words, count, counts);
    });
  }
}

}  // namespace
}  // namespace nd::kernels
