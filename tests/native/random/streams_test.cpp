#include "kernels/random/streams.h"

#include <gtest/gtest.h>

#include <bit>
#include <set>

#include "kernels/random/fast_stream.h"
#include "kernels/random/philox.h"

namespace nd::kernels {
namespace {

constexpr uint64_t kAllOnes = ~uint64_t{0};

TEST(Philox, GivesThePublishedAnswers) {
  EXPECT_EQ(philox_block({0, 0, 0}, 0),
            (PhiloxBlock{0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8}));
  EXPECT_EQ(philox_block({kAllOnes, kAllOnes, kAllOnes}, 0),
            (PhiloxBlock{0x408F276D, 0x41C83B0E, 0xA20BC7C6, 0x6D5451FD}));
  EXPECT_EQ(philox_block({0x299F31D0A4093822, 0x85A308D3243F6A88, 0x0370734413198A2E}, 0),
            (PhiloxBlock{0xD16CFE09, 0x94FDCCEB, 0x5001E420, 0x24126EA1}));
}

TEST(Philox, CounterWrapsAt128Bits) {
  EXPECT_EQ(philox_block({7, kAllOnes, 3}, 1), philox_block({7, 0, 4}, 0));
  EXPECT_EQ(philox_block({7, kAllOnes, kAllOnes}, 3), philox_block({7, 2, 0}, 0));
}

TEST(Philox, VectorsAgreeWithSingleBlocksAcrossCarries) {
  constexpr size_t kBlocks = 16;
  for (const uint64_t counter : {uint64_t{0}, uint64_t{0xFFFFFFFA}, kAllOnes - 9}) {
    const PhiloxState state{0x0123456789ABCDEF, counter, 0xFFFFFFFF};
    uint32_t words[4 * kBlocks];
    philox_words(state, 3, kBlocks, words);
    uint64_t offsets[kBlocks];
    for (size_t i = 0; i < kBlocks; ++i) offsets[i] = uint64_t{1} << (3 * i);
    double first[kBlocks];
    double second[kBlocks];
    philox_uniform_pairs(state, offsets, kBlocks, first, second);

    for (size_t i = 0; i < kBlocks; ++i) {
      const uint32_t* found = words + 4 * i;
      EXPECT_EQ((PhiloxBlock{found[0], found[1], found[2], found[3]}), philox_block(state, 3 + i));
      const PhiloxBlock block = philox_block(state, offsets[i]);
      EXPECT_EQ(first[i], uniform_from_words(block[2], block[3]));
      EXPECT_EQ(second[i], uniform_from_words(block[0], block[1]));
    }
  }
}

TEST(FastStream, EachLaneIsAXoshiroSeededByPhilox) {
  const FastCall call(seed_fast_state(5));
  BlockWords source(call, 3);
  uint32_t words[64];
  source.fill(words, 24);
  source.fill(words + 24, 40);
  for (size_t lane = 0; lane < 8; ++lane) {
    auto [a, b, c, d] = philox_block(call.block_seeds(), 3 * 8 + lane);
    for (size_t i = lane; i < 64; i += 8) {
      EXPECT_EQ(words[i], std::rotl(a + d, 7) + a);
      const PhiloxBlock next = {a ^ b ^ d, a ^ b ^ c, a ^ c ^ (b << 9), std::rotl(b ^ d, 11)};
      std::tie(a, b, c, d) = std::tuple_cat(next);
    }
  }
}

TEST(FastStream, SeedsCallsChildrenBlocksAndElementsShareNoWords) {
  std::set<std::pair<uint32_t, uint32_t>> starts;
  size_t streams = 0;
  const auto visit = [&](const FastState& state) {
    const FastCall call(state);
    for (size_t index = 0; index < 4; ++index, streams += 2) {
      uint32_t words[8];
      BlockWords(call, index).fill(words, 8);
      starts.emplace(words[0], words[1]);
      ElementWords own(call, index);
      const uint32_t first = own.next();
      starts.emplace(first, own.next());
    }
  };
  for (uint64_t seed = 0; seed < 4; ++seed) {
    for (FastState state = seed_fast_state(seed); state.calls < 4; ++state.calls) {
      visit(state);
      for (uint64_t index = 0; index < 4; ++index) {
        visit(spawn_fast_state(state, index));
        visit(spawn_fast_state(spawn_fast_state(state, index), 0));
      }
    }
  }
  EXPECT_EQ(starts.size(), streams);
}

}  // namespace
}  // namespace nd::kernels
