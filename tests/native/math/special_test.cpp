// Recorded values were computed with mpmath, at 40 digits or more.
#include "kernels/math/special.h"

#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <initializer_list>
#include <limits>

namespace nd::kernels {
namespace {

using Arguments = std::array<double, 3>;

constexpr double kInf = std::numeric_limits<double>::infinity();
constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

/// The error of an exponential grows with its exponent, so a far tail gets the second tolerance.
constexpr double kTolerance = 2e-14;
constexpr double kFarTailTolerance = 2e-13;

double call(Loop loop, Arguments arguments) {
  const void* inputs[] = {&arguments[0], &arguments[1], &arguments[2]};
  double result = 0;
  loop(inputs, &result, 1);
  return result;
}

void expect_value(Loop loop, Arguments arguments, double expected) {
  SCOPED_TRACE(testing::PrintToString(arguments));
  const double actual = call(loop, arguments);
  if (std::isnan(expected)) {
    EXPECT_TRUE(std::isnan(actual)) << actual;
  } else if (std::isinf(expected)) {
    EXPECT_EQ(actual, expected);
  } else {
    const double size = std::abs(expected);
    EXPECT_NEAR(actual, expected, size * (size < 1e-20 ? kFarTailTolerance : kTolerance));
  }
}

struct Case {
  Arguments arguments;
  double expected;
};

void expect_values(Loop loop, std::initializer_list<Case> cases) {
  for (const Case& one : cases) expect_value(loop, one.arguments, one.expected);
}

TEST(MathSpecial, Lgamma) {
  expect_values(kLgamma[DType::kFloat64], {
                                              {{1e-300}, 690.7755278982137},
                                              {{0.5}, 0.5723649429247001},
                                              {{1.0009765625}, -0.0005629031799912047},
                                              {{-2.5}, -0.056243716497674054},
                                              {{171.5}, 709.1431630309282},
                                              {{1e+300}, 6.897755278982137e+302},
                                              {{1}, 0},
                                              {{2}, 0},
                                              {{0}, kInf},
                                              {{-3}, kInf},
                                              {{kNaN}, kNaN},
                                          });
}

TEST(MathSpecial, Digamma) {
  expect_values(kDigamma[DType::kFloat64], {
                                               {{1e-10}, -10000000000.577215},
                                               {{1}, -0.5772156649015329},
                                               {{1.4616321449683622}, -9.241265521729427e-17},
                                               {{7.25}, 1.910453526883736},
                                               {{10}, 2.251752589066721},
                                               {{1e+15}, 34.538776394910684},
                                               {{-0.25}, 2.9141391202135276},
                                               {{-7.125}, 9.616622429594496},
                                               {{-1000000.5}, 13.815511557963816},
                                               {{0}, -kInf},
                                               {{-0.0}, kInf},
                                               {{-1}, kNaN},
                                               {{kInf}, kInf},
                                               {{-kInf}, kNaN},
                                           });
}

TEST(MathSpecial, Erfinv) {
  expect_values(kErfinv[DType::kFloat64], {
                                              {{1e-20}, 8.86226925452758e-21},
                                              {{1e-05}, 8.862269254759594e-06},
                                              {{-0.25}, -0.2253120550121781},
                                              {{0.5}, 0.4769362762044699},
                                              {{0.96875}, 1.523019401996956},
                                              {{0.9999999999999999}, 5.8635847487551676},
                                              {{0}, 0},
                                              {{1}, kInf},
                                              {{-1}, -kInf},
                                              {{1.5}, kNaN},
                                          });
}

TEST(MathSpecial, Zeta) {
  expect_values(kZeta[DType::kFloat64], {
                                            {{2, 1}, 1.6449340668482264},
                                            {{1.0009765625, 0.5}, 1025.9648322260853},
                                            {{3.5, 1e+08}, 4.0000000500000005e-21},
                                            {{40, 30}, 1.1325911456066118e-59},
                                            {{200, 0.5}, 1.6069380442589903e+60},
                                            {{2, -2.25}, 19.37941051186914},
                                            {{3, -7.5}, 0.007782255897951962},
                                            {{5, -100.125}, -32766.583021118986},
                                            {{2, 1e200}, 1e-200},
                                            {{1e300, 1}, 1},
                                            {{1, 2}, kInf},
                                            {{2, -3}, kInf},
                                            {{0.5, 2}, kNaN},
                                            {{2.5, -0.5}, kNaN},
                                        });
}

TEST(MathSpecial, Polygamma) {
  expect_values(kPolygamma[DType::kFloat64], {
                                                 {{1, 1}, 1.6449340668482264},
                                                 {{2, 0.125}, -1025.7533381181356},
                                                 {{3, -1.75}, 1558.3848404165494},
                                                 {{25, 11}, 0.014568509980267432},
                                                 {{200, 80}, -2.589571292426464e-08},
                                                 {{0, 1}, -0.5772156649015329},
                                                 {{1, 0}, kInf},
                                                 {{2, kInf}, 0},
                                                 {{1.5, 1}, kNaN},
                                                 {{-1, 1}, kNaN},
                                             });
}

TEST(MathSpecial, IncompleteGamma) {
  const struct {
    Arguments arguments;
    double lower, upper, by_a;
  } cases[] = {
      {{0.5, 0.25}, 0.5204998778130465, 0.4795001221869535, -0.797947316783223},
      {{3, 2}, 0.32332358381693654, 0.6766764161830635, -0.2318486720439896},
      {{3, 9}, 0.9937678048936227, 0.006232195106377317, -0.008695466419742526},
      {{1e-10, 0.5}, 0.9999999999440227, 5.597735948054988e-11, -0.5597735948348368},
      {{0.125, 1e-30}, 0.0001888285845298009, 0.9998111714154702, -0.0129704579963742},
      {{0.25, 1.5}, 0.966583555841021, 0.03341644415897903, -0.1672558032475251},
      {{20, 0.5}, 2.435465429925314e-25, 1.0, -9.047337054822476e-25},
      {{50, 300}, 1.0, 2.418828583346486e-72, -4.3678119913411677e-72},
      {{999, 990}, 0.3916379039250783, 0.6083620960749216, -0.012173465162397125},
      {{1000, 990}, 0.3795213785379639, 0.620478621462036, -0.012057749285283054},
      {{1000, 1200}, 0.9999999987118394, 1.2881606086281433e-09, -2.416038611395438e-10},
      {{1e+06, 1.001e+06}, 0.8413447863683403, 0.15865521363165971, -0.00024193040952413304},
      {{1e+07, 9.99e+06}, 0.0007801532152520487, 0.999219846784748, -8.476296947665782e-07},
      {{2, 0}, 0, 1, 0},
      {{2, kInf}, 1, 0, 0},
      {{kInf, 2}, 0, 1, 0},
      {{0, 0}, kNaN, kNaN, kNaN},
      {{-1, 2}, kNaN, kNaN, kNaN},
      {{2, -1}, kNaN, kNaN, kNaN},
  };
  for (const auto& one : cases) {
    expect_value(kIgamma[DType::kFloat64], one.arguments, one.lower);
    expect_value(kIgammac[DType::kFloat64], one.arguments, one.upper);
    expect_value(kIgammaGradA[DType::kFloat64], one.arguments, one.by_a);
  }
  expect_values(kIgamma[DType::kFloat64], {{{0, 2}, 1}, {{1e300, 1e300}, 0.5}});
}

TEST(MathSpecial, IncompleteBeta) {
  const struct {
    Arguments arguments;
    double value, by_a, by_b;
  } cases[] = {
      {{2, 3, 0.25}, 0.26171875, -0.22805360232434638, 0.1069215300522914},
      {{0.5, 0.5, 0.875}, 0.7699465438373841, -0.30877374888010656, 0.6128566754296447},
      {{1e-06, 5, 0.125}, 0.999999548223424, -0.4517768121683394, 1.2097142664743756e-07},
      {{5, 1e-09, 0.9375}, 9.278583451080782e-10, -1.6531415433840711e-10, 0.9278583451736406},
      {{30, 40, 0.0078125}, 1.4296844750863722e-44, -5.759896568907979e-44, 7.969363532003739e-45},
      {{900, 999, 0.5}, 0.9884817231287799, -0.0007103891261899034, 0.000674264036446207},
      {{1000, 3000, 0.2421875}, 0.12651149882000418, -0.005735943612720931, 0.0018720077819591682},
      {{1e+06, 1e+06, 0.5009765625},
       0.9971287912796314,
       -6.212497901335863e-06,
       6.224643553998207e-06},
      {{2.5, 1e+09, 4e-09}, 0.8437643736347409, -0.14765686803845998, 4.408956854045973e-10},
      {{1e+07, 0.5, 0.9999997615814209},
       0.028987223666249454,
       -8.028904870218755e-09,
       0.09037042413212694},
      {{2, 3, 0}, 0, 0, 0},
      {{2, 3, 1}, 1, 0, 0},
      {{2, 3, 1.5}, kNaN, kNaN, kNaN},
      {{-2, 3, 0.5}, kNaN, kNaN, kNaN},
  };
  for (const auto& one : cases) {
    expect_value(kBetainc[DType::kFloat64], one.arguments, one.value);
    expect_value(kBetaincGradA[DType::kFloat64], one.arguments, one.by_a);
    expect_value(kBetaincGradB[DType::kFloat64], one.arguments, one.by_b);
  }
  // (a + b) x underflows.
  expect_value(kBetainc[DType::kFloat64], {1e-300, 1e-300, 1e-300}, 0.5);
}

TEST(MathSpecial, IncompleteFunctionsMatchClosedForms) {
  for (int k = -40; k <= 12; ++k) {
    const double x = std::exp2(k / 2.0);
    expect_value(kIgamma[DType::kFloat64], {1, x}, -std::expm1(-x));
    expect_value(kIgammac[DType::kFloat64], {0.5, x},
                 std::erfc(std::sqrt(static_cast<long double>(x))));
    expect_value(kBetainc[DType::kFloat64], {x, 1, 0.75}, std::pow(0.75, x));
    expect_value(kBetainc[DType::kFloat64], {1, x, 0.75}, -std::expm1(x * std::log(0.25)));
    expect_value(kBetainc[DType::kFloat64], {1 / x, 1 / x, 0.5}, 0.5);
  }
}

TEST(MathSpecial, ExtremeArgumentsEndWithSaneResults) {
  const double sizes[] = {5e-324, 1e-300, 1e-20, 0.3, 1, 999, 1000, 1e20, 1e300, 1.7e308};
  for (const double a : sizes) {
    for (const double b : sizes) {
      SCOPED_TRACE(testing::PrintToString(Arguments{a, b}));
      EXPECT_DOUBLE_EQ(
          call(kIgamma[DType::kFloat64], {a, b}) + call(kIgammac[DType::kFloat64], {a, b}), 1);
      EXPECT_LE(call(kIgammaGradA[DType::kFloat64], {a, b}), 0);
      EXPECT_GE(call(kZeta[DType::kFloat64], {1 + a, b}), 0);
      EXPECT_FALSE(std::isnan(call(kPolygamma[DType::kFloat64], {std::ceil(a), b})));
      for (const double x : {1e-300, 0.5, 0.999}) {
        const double probability = call(kBetainc[DType::kFloat64], {a, b, x});
        EXPECT_TRUE(probability >= 0 && probability <= 1) << probability << " at " << x;
      }
    }
  }
}

TEST(MathSpecial, Float32RoundsTheDoubleResultInPlace) {
  const std::array<float, 3> a = {0.5F, 3, 2000};
  const std::array<float, 3> b = {7, 0.25F, 2100};
  const std::array<float, 3> x = {0.125F, 0.75F, 0.5F};
  std::array<float, 3> results = x;
  const void* inputs[] = {a.data(), b.data(), results.data()};
  kBetainc[DType::kFloat32](inputs, results.data(), results.size());
  for (size_t i = 0; i < results.size(); ++i) {
    EXPECT_EQ(results[i], static_cast<float>(call(kBetainc[DType::kFloat64], {a[i], b[i], x[i]})));
  }
}

}  // namespace
}  // namespace nd::kernels
