#include <gtest/gtest.h>

#include "kernels/random/binomial.h"
#include "kernels/random/gamma.h"
#include "kernels/random/location_scale.h"
#include "sampling.h"

// Seeded values are a promise to users. If a test here fails, mend the code, not the test.
namespace nd::kernels {
namespace {

struct Golden {
  double parameter;
  uint64_t fingerprint;
};

constexpr size_t kSamples = 20000;

// These were recorded from the WebAssembly build.
TEST(Golden, FastPoisson) {
  const FastState state = seed_fast_state(42);
  EXPECT_EQ(draw(poisson, state, {4}, 8), (Values{3, 6, 6, 5, 4, 6, 4, 4}));
  constexpr Golden kGolden[] = {
      {1e-3, 0xD585A8278E1259B2},    {4, 0x88A10A1A02CF5F1F},     {100, 0x8D32BE020FBE7D11},
      {16383.5, 0xF29B6BDBDCFDDEED}, {16384, 0x4C3569F71AB46DF1}, {1e9, 0x7412356A4ED58CF2},
      {9e15, 0x785B62D0D4275837},
  };
  for (const auto& [rate, expected] : kGolden) {
    EXPECT_EQ(fingerprint(draw(poisson, state, {rate}, kSamples)), expected) << rate;
  }
}

TEST(Golden, FastBernoulli) {
  const FastState state = seed_fast_state(42);
  EXPECT_EQ(draw(bernoulli, state, {0.5}, 12), (Values{1, 1, 0, 0, 1, 0, 0, 0, 0, 0, 1, 0}));
  EXPECT_EQ(fingerprint(draw(bernoulli, state, {0.3}, 500000)), 0xF125F00A8D9821F5U);
}

TEST(Golden, FastCallsAndChildren) {
  FastState state = seed_fast_state(0xFEDCBA9876543210);
  FastState child = spawn_fast_state(state, 0);
  state.calls = child.calls = (uint64_t{1} << 40) + 1;
  EXPECT_EQ(draw(poisson, state, {1000}, 4), (Values{1030, 990, 963, 919}));
  EXPECT_EQ(draw(poisson, child, {1000}, 4), (Values{968, 1002, 985, 958}));
}

/// The fingerprint of the words that a sampler with two parameters writes.
template <class Sampler>
uint64_t print_of(Sampler sampler, double first, double second, DType dtype) {
  constexpr size_t kCount = 60000;
  std::vector<uint32_t> words(kCount * size_of(dtype) / 4);
  sampler(seed_fast_state(42), reader_of({first}), reader_of({second}),
          Draws{words.data(), dtype, kCount, 1});
  return fingerprint(Values(words.begin(), words.end()));
}

auto sampler_of(Family family) {
  return
      [family](const FastState& state, ReadParameters location, ReadParameters scale,
               const Draws& out) { location_scale(state, family, {location, scale, scale}, out); };
}

TEST(Golden, FastNormalFamily) {
  EXPECT_EQ(print_of(sampler_of(Family::kNormal), 1, 3, DType::kFloat32), 0xA00284FDB25D08E5U);
  EXPECT_EQ(print_of(sampler_of(Family::kNormal), 1, 3, DType::kFloat64), 0x0521238790B6B00DU);
  EXPECT_EQ(print_of(sampler_of(Family::kTruncatedNormal), 0, 1, DType::kFloat32),
            0x311A84109BABC808U);
  EXPECT_EQ(print_of(sampler_of(Family::kLogNormal), 0, 1, DType::kFloat64), 0xB1A6FB1DE604103CU);
}

TEST(Golden, FastBetaAndBinomial) {
  EXPECT_EQ(print_of(beta, 0.3, 4, DType::kFloat64), 0x1C4C5975EB999ACDU);
  EXPECT_EQ(print_of(binomial, 30, 0.2, DType::kInt32), 0xB734E79479B7BAD2U);
  EXPECT_EQ(print_of(binomial, 1000, 0.7, DType::kInt32), 0x01AA4697B138DC15U);
}

// These were recorded from TensorFlow 2.19.1's RandomPoissonV2 with seeds 42 and 7.
TEST(Golden, TensorFlowPoisson) {
  constexpr PhiloxState kState{42, 0, 7};
  EXPECT_EQ(draw(poisson, kState, {3, 50, 0, 1e4}, 2), (Values{11, 45, 0, 9978, 4, 38, 0, 10049}));
  EXPECT_EQ(fingerprint(draw(poisson, kState, {2, 30, 65600}, 700, DType::kFloat16)),
            0xFE80A8C638CF9C52U);
  constexpr Golden kGolden[] = {
      {0.5, 0x061ED801736F7467}, {9.99, 0xFDA847F73E50E211}, {10, 0x5FD3EBF6D1914F5F},
      {100, 0x714B2B8852D4C7B5}, {1e6, 0xA88503CDD7B9E621},  {1e11, 0x7C5CE038F21292EE},
  };
  for (const auto& [rate, expected] : kGolden) {
    EXPECT_EQ(fingerprint(draw(poisson, kState, {rate}, kSamples)), expected) << rate;
  }
}

}  // namespace
}  // namespace nd::kernels
