#include "kernels/linalg/gemm.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "test_matrix.h"

namespace nd::kernels {
namespace {

struct Sizes {
  size_t m, n, k;
};

std::ostream& operator<<(std::ostream& stream, Sizes sizes) {
  return stream << "m " << sizes.m << ", n " << sizes.n << ", k " << sizes.k;
}

constexpr GemmMode kModes[] = {GemmMode::kAssign, GemmMode::kAdd, GemmMode::kSubtract,
                               GemmMode::kSubtractInOrder};

/// Shapes for each kernel, with ragged edges and more than one block along each axis.
constexpr Sizes kShapes[] = {{4, 4, 4},    {3, 7, 5},     {301, 3, 3},   {1, 1, 2500}, {7, 1, 2051},
                             {1, 19, 300}, {2101, 1, 35}, {3, 701, 9},   {23, 4, 131}, {2, 3, 1100},
                             {21, 27, 13}, {9, 10, 530},  {5, 530, 256}, {16, 16, 1}};

template <class T>
void plain_gemm(GemmMode mode, Sizes sizes, StridedMatrix<T> a, StridedMatrix<T> b, T* c,
                size_t c_stride) {
  const T sign = mode == GemmMode::kAssign || mode == GemmMode::kAdd ? 1 : -1;
  for (size_t i = 0; i < sizes.m; ++i) {
    for (size_t j = 0; j < sizes.n; ++j) {
      T sum = mode == GemmMode::kAssign ? 0 : c[i * c_stride + j];
      for (size_t p = 0; p < sizes.k; ++p) sum += sign * *a.at(i, p) * *b.at(p, j);
      c[i * c_stride + j] = sum;
    }
  }
}

template <class T>
class Gemm : public testing::Test {
 protected:
  /// Compares exactly with three plain loops, including the gaps between C's rows.
  void expect_plain_result(GemmMode mode, Sizes sizes, StridedMatrix<T> a, StridedMatrix<T> b) {
    const size_t c_stride = sizes.n + 1;
    std::vector<T> actual = integers(sizes.m * c_stride);
    if (mode == GemmMode::kAssign) actual.assign(actual.size(), kNaN<T>);
    std::vector<T> expected = actual;
    gemm(mode, sizes.m, sizes.n, sizes.k, a, b, actual.data(), c_stride);
    plain_gemm(mode, sizes, a, b, expected.data(), c_stride);
    EXPECT_EQ(first_difference(actual, expected), -1)
        << sizes << ", mode " << static_cast<int>(mode);
  }

  void expect_plain_result(GemmMode mode, Sizes sizes, const std::vector<T>& a,
                           ImageLayout a_layout, const std::vector<T>& b, ImageLayout b_layout) {
    expect_plain_result(mode, sizes, LaidOut(a, sizes.m, sizes.k, a_layout).view(),
                        LaidOut(b, sizes.k, sizes.n, b_layout).view());
  }

  std::vector<T> integers(size_t count) { return random_integers<T>(count, 9, random_); }
  std::vector<T> reals(size_t count) { return random_reals<T>(count, random_); }
  ImageLayout any_layout() { return kLayouts[random_() % std::size(kLayouts)]; }

 private:
  std::mt19937 random_{1};
};

using Floats = testing::Types<float, double>;
TYPED_TEST_SUITE(Gemm, Floats);

TYPED_TEST(Gemm, EverySmallSizeInEveryMode) {
  for (size_t m = 0; m < 15; ++m) {
    for (size_t n = 0; n < 19; ++n) {
      for (const size_t k : {0, 1, 2, 5, 8, 33}) {
        for (const GemmMode mode : kModes) {
          this->expect_plain_result(mode, {m, n, k}, this->integers(m * k), this->any_layout(),
                                    this->integers(k * n), this->any_layout());
        }
      }
    }
  }
}

TYPED_TEST(Gemm, EveryKernelInEveryLayout) {
  for (const Sizes sizes : kShapes) {
    const auto a = this->integers(sizes.m * sizes.k);
    const auto b = this->integers(sizes.k * sizes.n);
    for (size_t i = 0; i < 4; ++i) {
      for (size_t j = 0; j < 4; ++j) {
        this->expect_plain_result(kModes[(i + j) % 3], sizes, a, kLayouts[i], b, kLayouts[j]);
      }
    }
  }
}

TYPED_TEST(Gemm, BroadcastOperands) {
  for (const Sizes sizes : kShapes) {
    const auto values = this->integers(std::max({sizes.m, sizes.n, sizes.k}));
    const StridedMatrix<TypeParam> same_rows{values.data(), 0, 1};
    this->expect_plain_result(GemmMode::kAssign, sizes, same_rows, same_rows);
    this->expect_plain_result(GemmMode::kAdd, sizes, same_rows.transposed(),
                              same_rows.transposed());
  }
}

TYPED_TEST(Gemm, InOrderSubtractionRoundsAsAPlainLoop) {
  for (const Sizes sizes : kShapes) {
    this->expect_plain_result(GemmMode::kSubtractInOrder, sizes, this->reals(sizes.m * sizes.k),
                              this->any_layout(), this->reals(sizes.k * sizes.n),
                              this->any_layout());
  }
}

TYPED_TEST(Gemm, NaNAndInfinityReachExactlyTheirRowAndColumn) {
  for (const Sizes sizes : kShapes) {
    auto a = this->integers(sizes.m * sizes.k);
    auto b = this->integers(sizes.k * sizes.n);
    a.front() = 0;
    b.front() = kInfinity<TypeParam>;
    a.back() = kNaN<TypeParam>;
    for (const ImageLayout layout : {ImageLayout::kRowMajor, ImageLayout::kColumnMajor}) {
      this->expect_plain_result(GemmMode::kAssign, sizes, a, layout, b, layout);
    }
  }
}

TYPED_TEST(Gemm, LongThinProductsStayAccurate) {
  using T = TypeParam;
  // A running sum of so many equal terms would be thousands of roundings out.
  constexpr size_t kDepth = 1 << 20;
  const std::vector<T> tenths(4, T(0.1));
  const T one = 1;
  const T exact = tenths[0] * kDepth;
  for (const size_t m : {1, 4}) {
    std::vector<T> sums(m);
    gemm<T>(GemmMode::kAssign, m, 1, kDepth, {tenths.data(), 1, 0}, {&one, 0, 0}, sums.data(), 1);
    for (const T sum : sums)
      EXPECT_NEAR(sum, exact, 32 * std::numeric_limits<T>::epsilon() * exact);
  }
}

}  // namespace
}  // namespace nd::kernels
