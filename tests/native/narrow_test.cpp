// The kernels for narrow weights, on buffers with no slack, so that the sanitizers see any overrun.
// All values are small whole numbers, for which every order of summing is exact.
#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "kernels/half.h"
#include "kernels/narrow/blocks.h"
#include "kernels/narrow/bytes.h"
#include "kernels/narrow/few_rows.h"
#include "kernels/narrow/halves.h"

namespace nd::kernels {
namespace {

template <class T>
std::vector<T> drawn(size_t count, int least, int most) {
  std::minstd_rand source(count);
  std::vector<T> values(count);
  for (T& value : values) value = static_cast<T>(least + int64_t(source() % (most - least + 1)));
  return values;
}

template <class T, class A, class Weight>
std::vector<T> plain_product(size_t m, size_t n, size_t k, const std::vector<A>& a, Weight weight) {
  std::vector<T> c(m * n);
  for (size_t at = 0; at < m * n; ++at) {
    for (size_t p = 0; p < k; ++p) c[at] += a[at / n * (a.size() / m) + p] * weight(p, at % n);
  }
  return c;
}

template <class Check>
void for_each_size(Check check) {
  for (size_t m : {1, 2, 3, 5, 8, 13}) {
    for (const auto [n, k] : {std::pair{1, 1}, {7, 531}, {16, 33}, {277, 18}, {43, 701}}) {
      SCOPED_TRACE(testing::Message() << "m " << m << ", n " << n << ", k " << k);
      check(m, n, k);
    }
  }
}

TEST(Narrow, Blocks) {
  for_each_size([](size_t m, size_t n, size_t k) {
    for (const auto [bits, block] :
         {std::pair<size_t, size_t>{2, 16}, {2, 64}, {4, 16}, {4, 32}, {4, 64}, {8, 32}}) {
      const size_t blocks = (k + block - 1) / block;
      auto a = drawn<float>(m * k, -9, 9);
      // A block that reaches 127 is not changed by rounding.
      for (size_t at = 0; at < m * k; ++at) a[at] = at % k % block == 0 ? 127 : a[at];
      const auto levels = drawn<uint8_t>(n * blocks * block * bits / 8, 0, 255);
      const auto zeros = drawn<uint8_t>(n * ((blocks * bits + 7) / 8), 0, 255);
      const auto scales = drawn<float>(n * blocks, -2, 2);
      const auto unpack = [&](const std::vector<uint8_t>& bytes, size_t j, size_t i) {
        return (bytes[j * bytes.size() / n + i * bits / 8] >> (i * bits % 8)) % (1 << bits);
      };
      const bool has_zeros = bits != 4 || block != 32;
      const auto expected = plain_product<float>(m, n, k, a, [&](size_t p, size_t j) {
        const int zero = has_zeros ? unpack(zeros, j, p / block) : 8;
        return (unpack(levels, j, p) - zero) * scales[j * blocks + p / block];
      });
      for (bool quantizes : {false, bits > 2}) {
        std::vector<float> c(m * n, NAN);
        multiply_blocks(
            m, n, k, a.data(),
            {bits, block, blocks, levels.data(), scales.data(), has_zeros ? zeros.data() : nullptr},
            quantizes, c.data());
        EXPECT_EQ(c, expected) << bits << " bits in blocks of " << block;
      }
    }
  });
}

TEST(Narrow, Bytes) {
  for_each_size([](size_t m, size_t n, size_t k) {
    auto a = drawn<int16_t>(m * (k + k % 2), -255, 255);
    for (size_t i = 0; k % 2 == 1 && i < m; ++i) a[i * (k + 1) + k] = 0;
    const auto b = drawn<uint8_t>(k * n, 0, 255);
    const auto zeros = drawn<uint8_t>(n, 0, 255);
    for (bool is_signed : {false, true}) {
      const auto value = [&](uint8_t x) { return is_signed ? static_cast<int8_t>(x) : x; };
      const auto expected = plain_product<int32_t>(
          m, n, k, a, [&](size_t p, size_t j) { return value(b[p * n + j]) - value(zeros[j]); });
      auto levels = b;
      bool is_packed = false;
      do {
        std::vector<int32_t> c(m * n, 1);
        multiply_bytes(m, n, k, a.data(), {levels.data(), is_signed, zeros.data(), is_packed},
                       c.data());
        EXPECT_EQ(c, expected);
        toggle_byte_strips(k, n, is_signed, levels.data(), is_packed);
      } while (is_packed);
      EXPECT_EQ(levels, b);
    }
  });
}

TEST(Narrow, Floats) {
  for_each_size([](size_t m, size_t n, size_t k) {
    const auto a = drawn<float>(m * k, -9, 9);
    const auto b = drawn<float>(k * n, -99, 99);
    const auto expected =
        plain_product<float>(m, n, k, a, [&](size_t p, size_t j) { return b[p * n + j]; });
    for (bool is_bfloat : {false, true}) {
      std::vector<uint16_t> bits(k * n);
      std::ranges::transform(b, bits.begin(), is_bfloat ? float_to_bfloat16 : float_to_float16);
      std::vector<float> c(m * n, NAN);
      multiply_halves(m, n, k, a.data(), {bits.data(), is_bfloat, true}, c.data());
      EXPECT_EQ(c, expected);
    }
    if (m < 2 || m > 4) return;
    std::vector<float> c(m * n, NAN);
    multiply_few_rows(m, n, k, a.data(), b.data(), c.data());
    EXPECT_EQ(c, expected);
  });
}

}  // namespace
}  // namespace nd::kernels
