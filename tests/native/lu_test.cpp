#include "kernels/linalg/lu.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "test_matrix.h"

namespace nd::kernels {
namespace {

/// Every tiny size, one panel, and several levels of recursion with ragged edges.
constexpr size_t kSizes[] = {1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
                             11, 13, 15, 16, 17, 31, 33, 50, 64, 101};

template <class T>
struct Factored {
  std::vector<T> factors;
  std::vector<int32_t> permutation;
  std::optional<ZeroPivot> zero_pivot;
};

template <class T>
Factored<T> factor(const std::vector<T>& input, size_t n) {
  Factored<T> result{std::vector<T>(input.size()), std::vector<int32_t>(input.size() / n)};
  result.zero_pivot = lu_factor(input.data(), input.size() / (n * n), n, result.factors.data(),
                                result.permutation.data());
  return result;
}

template <class T>
void plain_elimination(T* a, size_t n, int32_t* permutation) {
  std::iota(permutation, permutation + n, 0);
  for (size_t j = 0; j < n; ++j) {
    size_t pivot = j;
    for (size_t i = j + 1; i < n; ++i) {
      if (std::abs(a[i * n + j]) > std::abs(a[pivot * n + j])) pivot = i;
    }
    for (size_t c = 0; c < n; ++c) std::swap(a[j * n + c], a[pivot * n + c]);
    std::swap(permutation[j], permutation[pivot]);
    for (size_t i = j + 1; i < n; ++i) {
      if (a[j * n + j] != 0) a[i * n + j] /= a[j * n + j];
      for (size_t c = j + 1; c < n; ++c) a[i * n + c] -= a[i * n + j] * a[j * n + c];
    }
  }
}

/// Factors a batch, and compares each matrix bit for bit with plain elimination.
template <class T>
Factored<T> factor_checked(std::vector<T> input, size_t n) {
  Factored<T> actual = factor(input, n);
  std::vector<int32_t> permutation(input.size() / n);
  for (size_t row = 0; row < permutation.size(); row += n) {
    plain_elimination(&input[row * n], n, &permutation[row]);
  }
  EXPECT_EQ(first_difference(actual.factors, input), -1) << "n " << n;
  EXPECT_EQ(actual.permutation, permutation) << "n " << n;
  return actual;
}

void expect_zero_pivot(std::optional<ZeroPivot> pivot, size_t matrix, size_t column) {
  ASSERT_TRUE(pivot);
  EXPECT_EQ(pivot->matrix, matrix);
  EXPECT_EQ(pivot->column, column);
}

template <class T>
class Lu : public testing::Test {
 protected:
  std::vector<T> reals(size_t count) { return random_reals<T>(count, random_); }
  std::vector<T> integers(size_t count, int limit) {
    return random_integers<T>(count, limit, random_);
  }
  size_t below(size_t limit) { return random_() % limit; }

 private:
  std::mt19937 random_{2};
};

using Floats = testing::Types<float, double>;
TYPED_TEST_SUITE(Lu, Floats);

TYPED_TEST(Lu, KnownFactors) {
  const auto result = factor<TypeParam>({1, 2, 3, 2, 1, 1, 4, 4, 8}, 3);
  EXPECT_EQ(result.factors, (std::vector<TypeParam>{4, 4, 8, 0.5, -1, -3, 0.25, -1, -2}));
  EXPECT_EQ(result.permutation, (std::vector<int32_t>{2, 1, 0}));
  EXPECT_FALSE(result.zero_pivot);
}

TYPED_TEST(Lu, EmptyInputIsNotTouched) {
  EXPECT_FALSE(lu_factor<TypeParam>(nullptr, 0, 20, nullptr, nullptr));
  EXPECT_FALSE(lu_factor<TypeParam>(nullptr, 3, 0, nullptr, nullptr));
}

TYPED_TEST(Lu, RoundsAsPlainEliminationAloneOrInABatch) {
  for (const size_t n : kSizes) {
    for (size_t batch = 1; batch <= (n < 20 ? 9 : 2); ++batch) {
      EXPECT_FALSE(factor_checked(this->reals(batch * n * n), n).zero_pivot);
    }
  }
  EXPECT_FALSE(factor_checked(this->reals(301 * 301), 301).zero_pivot);
}

TYPED_TEST(Lu, WorksInPlace) {
  for (const size_t n : kSizes) {
    auto matrices = this->reals(3 * n * n);
    const auto expected = factor(matrices, n);
    std::vector<int32_t> permutation(3 * n);
    lu_factor(matrices.data(), 3, n, matrices.data(), permutation.data());
    EXPECT_EQ(matrices, expected.factors);
    EXPECT_EQ(permutation, expected.permutation);
  }
}

TYPED_TEST(Lu, TiesGoToTheFirstRow) {
  EXPECT_EQ(factor<TypeParam>({1, 0, 0, -2, 0, 1, 2, 4, 0}, 3).permutation[0], 1);
  for (const size_t n : kSizes) factor_checked(this->integers((n < 20 ? 50 : 2) * n * n, 1), n);
}

TYPED_TEST(Lu, ProportionalRowsGiveAZeroPivot) {
  using Values = std::vector<TypeParam>;
  for (const Values& matrix : {Values{1, 2, 3, 6}, Values{1, 2, 2, 4}, Values{49, 1, 49, 1}}) {
    expect_zero_pivot(factor(matrix, 2).zero_pivot, 0, 1);
  }
}

TYPED_TEST(Lu, EqualRowsCancelAtEverySize) {
  for (const size_t n : kSizes) {
    if (n == 1) continue;
    auto matrix = this->reals(n * n);
    std::copy_n(matrix.begin(), n, &matrix[(1 + this->below(n - 1)) * n]);
    expect_zero_pivot(factor(matrix, n).zero_pivot, 0, n - 1);
  }
}

TYPED_TEST(Lu, ReportsTheFirstZeroPivotAndFactorsTheRest) {
  for (const size_t n : kSizes) {
    auto matrices = this->reals(4 * n * n);
    for (size_t i = 0; i < n; ++i) {
      matrices[i * n] = matrices[(2 * n + i) * n + n / 2] = matrices[(2 * n + i) * n + n - 1] = 0;
      matrices[(3 * n + i) * n] = 0;
    }
    matrices[n * n - 1] = kNaN<TypeParam>;
    expect_zero_pivot(factor_checked(matrices, n).zero_pivot, 2, n / 2);
  }
}

TYPED_TEST(Lu, SubnormalPivotsFactor) {
  using T = TypeParam;
  const T unit = std::numeric_limits<T>::denorm_min();
  EXPECT_EQ(factor<T>({4 * unit, 2, 2 * unit, 3}, 2).factors,
            (std::vector<T>{4 * unit, 2, 0.5, 2}));
  for (const size_t n : kSizes) {
    auto matrix = this->reals(n * n);
    for (size_t i = 0; i < n; ++i) matrix[i * n] *= std::numeric_limits<T>::min() / 64;
    EXPECT_FALSE(factor_checked(matrix, n).zero_pivot);
  }
}

TYPED_TEST(Lu, NaNAndInfinityPropagateAndAreNotSingular) {
  using T = TypeParam;
  for (const size_t n : kSizes) {
    for (const T special : {kNaN<T>, kInfinity<T>, -kInfinity<T>}) {
      for (auto matrix : {this->reals(n * n), std::vector<T>(n * n)}) {
        matrix[this->below(n * n)] = special;
        const auto result = factor_checked(matrix, n);
        EXPECT_FALSE(result.zero_pivot);
        EXPECT_FALSE(std::ranges::all_of(result.factors, [](T x) { return std::isfinite(x); }));
      }
    }
  }
}

}  // namespace
}  // namespace nd::kernels
