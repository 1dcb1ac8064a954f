#include "kernels/half.h"

#include <gtest/gtest.h>

#include "kernels/cast.h"

namespace nd::kernels {
namespace {

template <class From>
uint16_t half_bits(DType from, From value, DType to) {
  uint16_t bits = 0;
  cast(from, &value, to, &bits, 1);
  return bits;
}

TEST(Half, EveryFloat16AgreesWithTheCompilers) {
  for (uint32_t bits = 0; bits < 0x10000; ++bits) {
    const auto expected = static_cast<float>(std::bit_cast<_Float16>(static_cast<uint16_t>(bits)));
    const float widened = float16_to_float(bits);
    ASSERT_EQ(std::isnan(widened), std::isnan(expected));
    if (std::isnan(expected)) continue;
    ASSERT_EQ(widened, expected);
    ASSERT_EQ(float_to_float16(widened), bits);
  }
}

TEST(Half, DoublesBesideEveryTieRoundOnce) {
  for (uint16_t below = 0; below < 0x7BFF; ++below) {
    const double tie = (double{float16_to_float(below)} + float16_to_float(below + 1)) / 2;
    ASSERT_EQ(half_bits(DType::kFloat64, std::nextafter(tie, 0), DType::kFloat16), below);
    ASSERT_EQ(half_bits(DType::kFloat64, tie, DType::kFloat16), below + (below & 1));
    ASSERT_EQ(half_bits(DType::kFloat64, std::nextafter(tie, 1e9), DType::kFloat16), below + 1);
  }
}

TEST(Half, LargeIntegersRoundOnce) {
  const int64_t tie = (int64_t{1} << 60) + (int64_t{1} << 52);
  const uint16_t below = float_to_bfloat16(0x1p60F);
  EXPECT_EQ(half_bits(DType::kInt64, tie, DType::kBFloat16), below);
  EXPECT_EQ(half_bits(DType::kInt64, tie + 1, DType::kBFloat16), below + 1);
  EXPECT_EQ(half_bits(DType::kInt64, -tie - 1, DType::kBFloat16), 0x8000 + below + 1);
  EXPECT_EQ(half_bits(DType::kFloat64, 1e300, DType::kFloat16), 0x7C00);
}

}  // namespace
}  // namespace nd::kernels
