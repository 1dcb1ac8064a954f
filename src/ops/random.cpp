#include <cmath>

#include "array/elements.h"
#include "array/promotion.h"
#include "core/error.h"
#include "ops/checks.h"
#include "ops/families.h"
#include "primitives/convert.h"
#include "primitives/decompositions/decompositions.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/elementwise/exponential.h"
#include "primitives/elementwise/logic.h"
#include "primitives/elementwise/selection.h"
#include "primitives/index/gather.h"
#include "primitives/linalg/matmul.h"
#include "primitives/random/classes.h"
#include "primitives/random/continuous.h"
#include "primitives/random/counts.h"
#include "primitives/random/integers.h"
#include "primitives/random/resolution.h"
#include "primitives/random/shuffle.h"
#include "primitives/reduce/reduce.h"
#include "primitives/shape/views.h"

namespace nd {
namespace {

/// The n of a scalar that stands for 0, 1, ..., n - 1.
int64_t count_in(const NDArray& n) {
  if (!n.has_data()) return kUnknown;
  const double count = to_doubles(n)[0];
  if (count != std::trunc(count) ||
      std::fabs(count) > std::min<double>(largest_exact_integer(n.dtype()), 0x1p62)) {
    fail(ErrorCode::kArgument, "expected a whole number or an array with an axis, got ", count);
  }
  return static_cast<int64_t>(count);
}

/// Integers below n have its dtype, unless it is a plain number.
NDArray typed_like(const NDArray& n, const NDArray& indices) {
  return is_float_number(n) ? indices : astype(indices, n.dtype());
}

NDArray permutation(const NDArray& x, RandomStream& stream) {
  return x.ndim() == 0 ? typed_like(x, random_order(count_in(x), stream)) : shuffle(x, stream);
}

NDArray choice(const Shape& shape, const NDArray& a, bool replace, const NDArray& p, int64_t axis,
               RandomStream& stream) {
  if (a.ndim() == 0) return typed_like(a, choose_indices(shape, count_in(a), replace, p, stream));
  const int64_t size = a.shape()[normalize_axis(axis, a.ndim())];
  return take(a, choose_indices(shape, size, replace, p, stream), axis);
}

NDArray validated_exponential(const Shape& shape, const NDArray& scale, DType dtype, bool validate,
                              RandomStream& stream) {
  if (validate) require_resolution(Distribution::kExponential, scale, number(0), dtype);
  return exponential(shape, scale, dtype, stream);
}

NDArray transposed(const NDArray& x) { return swap_axes(x, -2, -1); }

/// Of eigenvalues, some of which rounding may have made negative.
NDArray roots_of(const NDArray& values) { return sqrt(maximum(values, number(0))); }

/// The eigenvectors have no gradient where eigenvalues repeat, as in the identity. The root has.
constexpr Traits kSymmetricRootTraits{"multivariate_normal"};
constexpr Mark kSymmetricRoot{
    kSymmetricRootTraits, [](const Backward& b) {
      const Arrays eigen = eigh(b.input(), true);
      const NDArray& v = eigen[1];
      const NDArray roots = expand_dims(roots_of(eigen[0]), {-1});
      const NDArray sums = roots + transposed(roots);
      const NDArray g = matmul(transposed(v), matmul(b.grad() + transposed(b.grad()), v));
      return matmul(v, matmul(only_where(sums, g / (sums * 2)), transposed(v)));
    }};

/// Unlike other factors, it is unique, so a seed's samples do not hang on the signs of vectors.
NDArray symmetric_root(const NDArray& cov, double tolerance, bool validate) {
  const Arrays eigen = eigh(cov.alias(), true);
  if (validate) {
    const NDArray slack = sum(abs(eigen[0]), Dims{-1}, true) * tolerance;
    require_all(logical_and(greater_equal(expand_dims(eigen[0], {-1}), -expand_dims(slack, {-1})),
                            less_equal(abs(cov - transposed(cov)), expand_dims(slack, {-1}))),
                "a symmetric, positive semi-definite cov");
  }
  const NDArray scaled = eigen[1] * expand_dims(roots_of(eigen[0]), {-2});
  return with_rule(kSymmetricRoot, {cov}, matmul(scaled, transposed(eigen[1])));
}

NDArray multivariate_normal(const Shape& shape, const NDArray& mean, const NDArray& cov,
                            DType dtype, bool validate, RandomStream& stream) {
  require_min_rank_of("mean", mean, 1);
  require_min_rank_of("cov", cov, 2);
  const int64_t n = mean.dim(-1);
  const Shape batch = cov.shape().first(cov.ndim() - 2);
  require_shape_of("cov", cov, batch + Shape{n, n});
  const double tolerance = !is_float(cov.dtype()) || cov.dtype() == DType::kFloat64 ? 1e-8 : 1e-5;
  const NDArray root = symmetric_root(astype(cov, DType::kFloat64), tolerance, validate);
  const NDArray draws = normal(shape + broadcast_shapes(mean.shape(), batch + Shape{n}), number(0),
                               number(1), widen_half(dtype), stream);
  const NDArray rows = matmul(expand_dims(draws, {-2}), astype(root, draws.dtype()));
  return astype(squeeze(rows, {-2}) + mean, dtype);
}

constexpr Op kOps[] = {
    {"random.bernoulli(shape: shape, p: array, *, dtype: dtype = float32, stream: stream) "
     "-> samples: dtype",
     "1 with probability p, otherwise 0.", bind<bernoulli>, kDirectOut,
     "=random_bernoulli bernoulli",
     R"({"inputs":["shape","p"],"iArgs":["seeds"],"tArgs":["p"],"dArgs":["dtype"],)"
     R"("dtypeFromOutput":true})"},
    {"random.poisson(shape: shape, rate: array, *, dtype: dtype = float32, validate: bool = true, "
     "stream: stream) -> samples: dtype",
     "Poisson counts. Without validate, a negative rate gives 0 and NaN gives NaN.", bind<poisson>,
     kDirectOut, "=random_poisson poisson",
     R"({"inputs":["shape","rate"],"iArgs":["seeds"],"dArgs":["dtype"],)"
     R"("defaults":{"seeds":[0,0],"validate":false}})"},
    {"random.binomial(shape: shape, n: indices, p: array, *, dtype: dtype = int32, stream: stream) "
     "-> samples: dtype",
     "The successes in n trials of probability p.", bind<binomial>, kDirectOut},
    {"random.integers(shape: shape, low: indices, high: indices?, *, endpoint: bool = false, "
     "dtype: dtype = int32, stream: stream) -> samples: dtype",
     "Uniform integers in [low, high), or [low, high] with endpoint. Without high, from 0 to low.",
     bind<integers>, kDirectOut},
    {"random.uniform(shape: shape, low: array = 0, high: array = 1, *, dtype: dtype = float32, "
     "validate: bool = true, stream: stream) -> samples: dtype",
     "Uniform in [low, high).", bind<validated<uniform, Distribution::kUniform>>, kDirectOut,
     "randomuniform"},
    {"random.normal(shape: shape, fixed mean: array = 0, std: array = 1, *, "
     "dtype: dtype = float32, validate: bool = true, stream: stream) -> samples: dtype",
     "Normal samples.", bind<validated<normal, Distribution::kNormal>>, kDirectOut,
     "random_normal"},
    {"random.multivariateNormal(shape: shape, mean: array, cov: array, *, "
     "dtype: dtype = float32, validate: bool = true, stream: stream) -> samples: dtype",
     "Normal vectors, along a last axis, with that mean and covariance matrix.",
     bind<multivariate_normal>},
    {"random.truncatedNormal(shape: shape, fixed mean: array = 0, std: array = 1, *, "
     "dtype: dtype = float32, validate: bool = true, stream: stream) -> samples: dtype",
     "Normal samples, drawn again if 2 std or more from the mean.",
     bind<validated<truncated_normal, Distribution::kTruncatedNormal>>, kDirectOut},
    {"random.logNormal(shape: shape, mean: array = 0, std: array = 1, *, dtype: dtype = float32, "
     "validate: bool = true, stream: stream) -> samples: dtype",
     "Samples whose logarithm is normal with that mean and std.",
     bind<validated<log_normal, Distribution::kLogNormal>>, kDirectOut},
    {"random.exponential(shape: shape, scale: array = 1, *, dtype: dtype = float32, "
     "validate: bool = true, stream: stream) -> samples: dtype",
     "Exponential samples with mean scale.", bind<validated_exponential>, kDirectOut},
    {"random.gamma(shape: shape, alpha: array, scale: array = 1, *, dtype: dtype = float32, "
     "validate: bool = true, stream: stream) -> samples: dtype",
     "Gamma samples with mean alpha × scale. Only scale has a gradient.",
     bind<validated<sample_gamma, Distribution::kGamma>>},
    {"random.beta(shape: shape, a: array, b: array, *, dtype: dtype = float32, "
     "validate: bool = true, stream: stream) -> samples: dtype",
     "Beta samples with mean a / (a + b).", bind<validated<sample_beta, Distribution::kBeta>>,
     kDirectOut | kNoGradient},
    {"random.categorical(shape: shape, logits: array, *, dtype: dtype = int32, batchFirst: bool = "
     "false, validate: bool = true, stream: stream) -> classes: dtype",
     "Classes with the probabilities softmax(logits) along the last axis. The other axes follow "
     "shape, or lead with batchFirst. Without validate, NaN and Infinity are never drawn.",
     bind<categorical>},
    {"random.shuffle(x: array, *, stream: stream) -> shuffled: x",
     "A copy of x with its slices along axis 0 in a random order.", bind<shuffle>, 0,
     "random_shuffle"},
    {"random.permutation(x: array, *, stream: stream) -> shuffled: x | int32",
     "Shuffles an array; or, for a number n, the integers below n.", bind<permutation>},
    {"random.choice(shape: shape, a: array, *, replace: bool = true, p: array?, axis: int = 0, "
     "stream: stream) -> samples: a | int32",
     "Slices of a along the axis, or integers below a number a, drawn evenly or with probabilities "
     "p.",
     bind<choice>},
};

}  // namespace

std::span<const Op> random_ops() { return kOps; }

}  // namespace nd
