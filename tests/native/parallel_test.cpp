// Nothing serves here, so the caller does every part itself: under sanitizers, that checks how the
// kernels divide their work and how much working space a task takes.
#include "kernels/parallel.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "kernels/linalg/gemm.h"
#include "test_matrix.h"

namespace nd::kernels {
namespace {

class Parallel : public testing::Test {
 protected:
  ~Parallel() override { reserve_threads(1); }
};

TEST_F(Parallel, CoversEachItemOnceInWholeSteps) {
  for (size_t threads : {2, 5, 64}) {
    ASSERT_TRUE(reserve_threads(threads));
    for (size_t count : {1, 15, 16, 1001, 70'001}) {
      std::vector<int> visits(count);
      split(count, 8, 1e6, [&](size_t first, size_t size) {
        EXPECT_EQ(first % 8, 0U);
        for (size_t i = first; i < first + size; ++i) ++visits.at(i);
      });
      EXPECT_EQ(static_cast<size_t>(std::ranges::count(visits, 1)), count);
    }
  }
}

TEST_F(Parallel, LeavesAProductsBitsAlone) {
  std::mt19937 random(1);
  for (auto [m, n, k] : {std::array<size_t, 3>{131, 67, 300}, {9, 1100, 257}, {1500, 1, 200}}) {
    const std::vector<double> a = random_reals<double>(m * k, random);
    const std::vector<double> b = random_reals<double>(k * n, random);
    const auto product_on = [&](size_t threads) {
      reserve_threads(threads);
      std::vector<double> c(m * n);
      gemm<double>(GemmMode::kAssign, m, n, k, {a.data(), static_cast<ptrdiff_t>(k), 1},
                   {b.data(), static_cast<ptrdiff_t>(n), 1}, c.data(), n);
      return c;
    };
    EXPECT_EQ(product_on(1), product_on(3));
  }
}

}  // namespace
}  // namespace nd::kernels
