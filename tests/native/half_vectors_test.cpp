#include "kernels/half_vectors.h"

#include <gtest/gtest.h>

#include <numeric>
#include <vector>

#include "kernels/half.h"

namespace nd::kernels {
namespace {

std::vector<float> every_float16() {
  std::vector<uint16_t> halves(1 << 16);
  std::iota(halves.begin(), halves.end(), 0);
  std::vector<float> floats(halves.size());
  widen_float16(halves.data(), floats.data(), halves.size());
  return floats;
}

TEST(Float16Vectors, WidenAsScalarsDo) {
  const std::vector<float> floats = every_float16();
  for (size_t bits = 0; bits < floats.size(); ++bits) {
    ASSERT_EQ(std::bit_cast<uint32_t>(floats[bits]),
              std::bit_cast<uint32_t>(float16_to_float(bits)))
        << bits;
  }
}

TEST(Float16Vectors, RoundAsScalarsDoAroundEveryTie) {
  std::vector<float> floats;
  for (uint32_t upper = 0; upper < 1 << 20; ++upper) {
    for (const uint32_t bits : {(upper << 12) - 1, upper << 12, (upper << 12) + 1})
      floats.push_back(std::bit_cast<float>(bits));
  }
  std::vector<uint16_t> halves(floats.size());
  round_to_float16(floats.data(), halves.data(), floats.size());
  for (size_t i = 0; i < floats.size(); ++i) ASSERT_EQ(halves[i], float_to_float16(floats[i])) << i;
}

}  // namespace
}  // namespace nd::kernels
