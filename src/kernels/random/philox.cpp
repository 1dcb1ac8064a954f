#include "kernels/random/philox.h"

namespace nd::kernels {
namespace {

constexpr int kRounds = 10;
constexpr uint32_t kMultipliers[2] = {0xD2511F53, 0xCD9E8D57};
constexpr uint32_t kKeySteps[2] = {0x9E3779B9, 0xBB67AE85};

Words splat(uint32_t word) { return Words{} + word; }

[[gnu::noinline]] PhiloxLanes counters_with_carry(const PhiloxState& state,
                                                  const uint64_t* offsets) {
  PhiloxLanes counters{};
#pragma clang loop unroll(disable)
  for (size_t lane = 0; lane < 4; ++lane) {
    PhiloxState moved = state;
    moved.advance(offsets[lane]);
    counters[0][lane] = moved.counter_low;
    counters[1][lane] = moved.counter_low >> 32;
    counters[2][lane] = moved.counter_high;
    counters[3][lane] = moved.counter_high >> 32;
  }
  return counters;
}

[[gnu::always_inline]] inline PhiloxLanes counters_at(const PhiloxState& state,
                                                      const uint64_t* offsets) {
  const bool may_carry = state.counter_low >> 62 == 3;
  if (may_carry) return counters_with_carry(state, offsets);
  const Longs a = load_lanes(offsets) + state.counter_low;
  const Longs b = load_lanes(offsets + 2) + state.counter_low;
  return {low_words(a, b), high_words(a, b), splat(state.counter_high),
          splat(state.counter_high >> 32)};
}

/// Two sets at once hide the latency of a round.
[[gnu::always_inline]] inline void encrypt(uint64_t key, PhiloxLanes& first, PhiloxLanes& second) {
  Words key_low = splat(key);
  Words key_high = splat(key >> 32);
  const auto round = [&](PhiloxLanes& c, const Words* multipliers) {
    const WideProducts a = multiply_wide(c[0], multipliers[0]);
    const WideProducts b = multiply_wide(c[2], multipliers[1]);
    c = {b.high ^ (c[1] ^ key_low), b.low, a.high ^ (c[3] ^ key_high), a.low};
  };
#pragma clang loop unroll(disable)
  for (int i = 0; i < kRounds; ++i) {
    // Read in each round: widened outside the loop, they too would give full 64-bit products.
    const Words multipliers[2] = {constant<kMultipliers[0]>(), constant<kMultipliers[1]>()};
    round(first, multipliers);
    round(second, multipliers);
    key_low += constant<kKeySteps[0]>();
    key_high += constant<kKeySteps[1]>();
  }
}

void store_in_order(const PhiloxLanes& blocks, uint32_t* words) {
  const Words front01 = __builtin_shufflevector(blocks[0], blocks[1], 0, 4, 1, 5);
  const Words back01 = __builtin_shufflevector(blocks[0], blocks[1], 2, 6, 3, 7);
  const Words front23 = __builtin_shufflevector(blocks[2], blocks[3], 0, 4, 1, 5);
  const Words back23 = __builtin_shufflevector(blocks[2], blocks[3], 2, 6, 3, 7);
  store_lanes(words, __builtin_shufflevector(front01, front23, 0, 1, 4, 5));
  store_lanes(words + 4, __builtin_shufflevector(front01, front23, 2, 3, 6, 7));
  store_lanes(words + 8, __builtin_shufflevector(back01, back23, 0, 1, 4, 5));
  store_lanes(words + 12, __builtin_shufflevector(back01, back23, 2, 3, 6, 7));
}

/// uniform_from_words() of four pairs, as the fraction of a number in [1, 2).
void store_uniforms(Words high, Words low, double* uniforms) {
  high = (high & constant<0xFFFFFU>()) | constant<0x3FF00000U>();
  const Doubles one = constant<1.0>();
  store_lanes(uniforms, bits_as<Doubles>(__builtin_shufflevector(low, high, 0, 4, 1, 5)) - one);
  store_lanes(uniforms + 2, bits_as<Doubles>(__builtin_shufflevector(low, high, 2, 6, 3, 7)) - one);
}

}  // namespace

PhiloxBlock philox_block(PhiloxState state, uint64_t offset) {
  state.advance(offset);
  const auto low = [](uint64_t value) { return static_cast<uint32_t>(value); };
  const auto high = [](uint64_t value) { return static_cast<uint32_t>(value >> 32); };
  PhiloxBlock c = {low(state.counter_low), high(state.counter_low), low(state.counter_high),
                   high(state.counter_high)};
  uint32_t key_low = low(state.key);
  uint32_t key_high = high(state.key);
#pragma clang loop unroll(disable)
  for (int i = 0; i < kRounds; ++i) {
    const uint64_t a = uint64_t{kMultipliers[0]} * c[0];
    const uint64_t b = uint64_t{kMultipliers[1]} * c[2];
    c = {high(b) ^ c[1] ^ key_low, low(b), high(a) ^ c[3] ^ key_high, low(a)};
    key_low += kKeySteps[0];
    key_high += kKeySteps[1];
  }
  return c;
}

PhiloxState scramble_seeds(uint64_t first, uint64_t second) {
  const PhiloxBlock block = philox_block({0x02461E293EC8F720, first, second}, 0);
  return {uint64_t{block[1]} << 32 | block[0], 0, uint64_t{block[3]} << 32 | block[2]};
}

std::array<PhiloxLanes, 2> philox_group(const PhiloxState& state, uint64_t offset) {
  uint64_t offsets[kPhiloxGroup];
  for (size_t i = 0; i < kPhiloxGroup; ++i) offsets[i] = offset + i;
  PhiloxLanes a = counters_at(state, offsets);
  PhiloxLanes b = counters_at(state, offsets + 4);
  encrypt(state.key, a, b);
  return {a, b};
}

void philox_words(const PhiloxState& state, uint64_t offset, size_t blocks, uint32_t* words) {
  for (size_t i = 0; i < blocks; i += kPhiloxGroup) {
    const auto [a, b] = philox_group(state, offset + i);
    store_in_order(a, words + 4 * i);
    store_in_order(b, words + 4 * i + 16);
  }
}

void philox_uniform_pairs(const PhiloxState& state, const uint64_t* offsets, size_t blocks,
                          double* first, double* second) {
  for (size_t i = 0; i < blocks; i += kPhiloxGroup) {
    PhiloxLanes a = counters_at(state, offsets + i);
    PhiloxLanes b = counters_at(state, offsets + i + 4);
    encrypt(state.key, a, b);
    store_uniforms(a[2], a[3], first + i);
    store_uniforms(b[2], b[3], first + i + 4);
    store_uniforms(a[0], a[1], second + i);
    store_uniforms(b[0], b[1], second + i + 4);
  }
}

}  // namespace nd::kernels
