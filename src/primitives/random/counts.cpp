#include "primitives/random/counts.h"

#include <cmath>

#include "array/elements.h"
#include "core/error.h"
#include "kernels/random/bernoulli.h"
#include "kernels/random/binomial.h"
#include "kernels/random/poisson.h"
#include "kernels/random/resolution.h"
#include "kernels/value_range.h"
#include "primitives/random/sample.h"

namespace nd {
namespace {

constexpr Traits kBernoulli = sampler_traits("random_bernoulli", Donation::kDisjoint);
constexpr Traits kPoisson = sampler_traits("random_poisson", Donation::kDisjoint);
constexpr Traits kBinomial = sampler_traits("binomial", Donation::kDisjoint);
// The kernel may give up midway, which must not spoil the caller's `out`.
constexpr Traits kFalliblePoisson = sampler_traits("random_poisson");

void check_exact_counts(double rate, DType dtype) {
  const double limit = kernels::largest_fast_poisson_rate(dtype);
  if (rate <= limit) return;
  const std::string problem = text(dtype, " cannot hold the counts of rate ", rate, " exactly");
  for (DType wider : {DType::kFloat32, DType::kFloat64, DType::kInt64}) {
    if (is_integer(dtype) && is_float(wider)) continue;
    if (rate > kernels::largest_fast_poisson_rate(wider)) continue;
    fail(ErrorCode::kDType, problem, "; use dtype '", wider, "'");
  }
  fail(ErrorCode::kArgument, problem, ", nor can any other dtype: the largest rate is ",
       kernels::largest_fast_poisson_rate(DType::kInt64));
}

/// TensorFlow's stream may round its counts, as TensorFlow does, as long as they still vary.
bool loses_spread(double rate, DType dtype) {
  return is_float(dtype) && kernels::fit_of(kernels::Distribution::kPoisson, rate, 0, dtype) ==
                                kernels::Fit::kTooCoarse;
}

void check_rates(const kernels::ValueRange& rates, DType dtype, bool validate) {
  if (validate && (rates.has_nan || rates.lowest < 0)) {
    fail(ErrorCode::kArgument, "expected rates of 0 or more, got ",
         rates.has_nan ? NAN : rates.lowest);
  }
  if (is_integer(dtype) && (rates.has_nan || rates.highest == INFINITY)) {
    fail(ErrorCode::kArgument, "expected finite rates for ", dtype, " counts, got ",
         rates.has_nan ? NAN : rates.highest);
  }
}

void check_probabilities(const NDArray& p) { require_within(p, 0, 1, "probabilities p in [0, 1]"); }

void check_trials(const NDArray& n, DType dtype) {
  // 2^53 itself is out, since the int64 after it reads as the same double.
  require_within(n, 0, 0x1p53 - 1, "n from 0 to 2^53 - 1");
  if (!n.has_data()) return;
  for (const double trials : to_doubles(n)) {
    if (trials != std::trunc(trials)) {
      fail(ErrorCode::kArgument, "expected whole numbers for n, got ", trials);
    }
    if (trials > largest_exact_integer(dtype)) {
      fail(ErrorCode::kDType, dtype, " cannot hold the counts of n = ", trials,
           " exactly; use dtype 'int64'");
    }
  }
}

}  // namespace

NDArray bernoulli(const Shape& shape, const NDArray& p, DType dtype, RandomStream& stream) {
  check_probabilities(p);
  return sample(kBernoulli, {kernels::bernoulli, kernels::bernoulli}, shape, p, dtype, stream);
}

NDArray poisson(const Shape& shape, const NDArray& rate, DType dtype, bool validate,
                RandomStream& stream) {
  if (!is_float(dtype) && dtype != DType::kInt32 && dtype != DType::kInt64) {
    fail(ErrorCode::kDType, "expected a float dtype, int32 or int64 for the counts, got ", dtype);
  }
  bool may_fail = false;
  if (rate.has_data()) {
    const kernels::ValueRange rates = kernels::value_range(rate.strided());
    check_rates(rates, dtype, validate);
    if (stream.is_fast() || (validate && loses_spread(rates.highest_finite, dtype))) {
      check_exact_counts(rates.highest_finite, dtype);
    }
    may_fail = rates.highest_finite > largest_value(dtype) / 2;
  }
  return sample(may_fail ? kFalliblePoisson : kPoisson, {kernels::poisson, kernels::poisson}, shape,
                rate, dtype, stream);
}

NDArray binomial(const Shape& shape, const NDArray& n, const NDArray& p, DType dtype,
                 RandomStream& stream) {
  check_trials(n, dtype);
  check_probabilities(p);
  return sample(kBinomial, kernels::binomial, shape, n, p, dtype, stream);
}

}  // namespace nd
