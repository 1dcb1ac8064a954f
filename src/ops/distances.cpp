#include <cmath>

#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"
#include "ops/checks.h"
#include "ops/families.h"
#include "ops/nn/operands.h"
#include "ops/registry/call.h"
#include "primitives/control/loop.h"
#include "primitives/convert.h"
#include "primitives/decompositions/factor.h"
#include "primitives/decompositions/norm.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/elementwise/exponential.h"
#include "primitives/elementwise/logic.h"
#include "primitives/elementwise/selection.h"
#include "primitives/linalg/matmul.h"
#include "primitives/reduce/reduce.h"
#include "primitives/reduce/statistics.h"
#include "primitives/shape/join.h"
#include "primitives/shape/views.h"

namespace nd {
namespace {

enum class Metric : uint8_t {
  kEuclidean,
  kSquaredEuclidean,
  kCityBlock,
  kChebyshev,
  kMinkowski,
  kCosine,
  kCorrelation,
  kHamming,
  kJaccard,
  kCanberra,
  kBrayCurtis,
  kStandardized,
  kMahalanobis,
};

/// Up to this many differences are made at once. More take a compiled loop, which stores none.
constexpr double kMaxAtOnce = 1 << 16;

/// A root whose gradient at 0 is 0.
NDArray root(const NDArray& total, double degree) {
  const NDArray safe = where(total, total, number(1));
  return only_where(total, degree == 2 ? sqrt(safe) : pow(safe, number(1 / degree)));
}

/// Points lie along the last axis.
struct Measure {
  Metric metric;
  double p;
  /// A vector, or null; for kMahalanobis, a matrix.
  NDArray weights;

  NDArray total(const NDArray& terms) const {
    return sum(weights ? terms * weights : terms, Dims{-1});
  }
  NDArray count(const NDArray& flags, const NDArray& like) const {
    return total(astype(flags, like.dtype()));
  }
  NDArray average(const NDArray& terms) const {
    return total(terms) / total(filled({terms.dim(-1)}, 1.0, terms.dtype()));
  }

  /// For the cosine, which is then a product.
  NDArray direction(NDArray x) const {
    if (metric == Metric::kCorrelation) x = x - as_columns(average(x));
    if (weights) x = x * sqrt(weights);
    return x / vector_norm(x, 2, Dims{-1}, true);
  }

  /// From differences, since |u|² + |v|² - 2u·v has no digits left for points that are close.
  NDArray between(const NDArray& u, const NDArray& v) const {
    const NDArray gap = u - v;
    switch (metric) {
      case Metric::kSquaredEuclidean:
        return total(square(gap));
      case Metric::kCityBlock:
        return total(abs(gap));
      case Metric::kChebyshev:
        return max_or_zero(weights ? only_where(weights, abs(gap)) : abs(gap), {-1}, false);
      case Metric::kMinkowski:
        return root(total(pow(abs(gap), number(p))), p);
      case Metric::kHamming:
        return average(astype(not_equal(u, v), u.dtype()));
      case Metric::kJaccard:
        return divide_or_zero(count(logical_xor(u, v), u), count(logical_or(u, v), u));
      case Metric::kCanberra:
        return total(divide_or_zero(abs(gap), abs(u) + abs(v)));
      case Metric::kBrayCurtis:
        return total(abs(gap)) / total(abs(u + v));
      case Metric::kMahalanobis:
        return root(sum(matmul(gap, weights) * gap, Dims{-1}), 2);
      default:
        return root(total(square(gap)), 2);
    }
  }
};

/// The variances or the inverse covariance that two metrics take from all the points by default.
NDArray spread_of(const NDArray& points, Metric metric) {
  if (metric == Metric::kStandardized) return variance(points, Dims{0}, 1);
  if (points.dim(0) <= points.dim(1)) {
    fail(ErrorCode::kShape, "without VI, there must be more points than columns");
  }
  const NDArray centred = points - mean(points, Dims{0});
  return call("inv", {transposed_times(centred, centred) / static_cast<double>(points.dim(0) - 1)});
}

NDArray cdist(const NDArray& xa, const NDArray& xb, Metric metric, std::optional<double> p,
              const NDArray& w, const NDArray& variances, const NDArray& inverse) {
  require_axes_of("xa", xa, 2, "[points, columns]");
  require_axes_of("xb", xb, 2, "[points, columns]");
  const int64_t m = xa.dim(0);
  const int64_t n = xb.dim(0);
  const int64_t columns = xa.dim(1);
  require_shape_of("xb", xb, {n, columns});
  require_shape_of("w", w, {columns});
  require_shape_of("V", variances, {columns});
  require_shape_of("VI", inverse, {columns, columns});
  const bool takes_spread = metric >= Metric::kStandardized;
  if ((p && (metric != Metric::kMinkowski || !(*p > 0))) || (w && takes_spread) ||
      (variances && metric != Metric::kStandardized) ||
      (inverse && metric != Metric::kMahalanobis)) {
    fail(ErrorCode::kArgument,
         "p is above 0 and for minkowski, V for seuclidean, VI for mahalanobis, and w for all but "
         "those two");
  }
  const Precision precision({xa, xb});
  if (inferring()) return precision.finish(NDArray::without_data(precision.working(), {m, n}));
  if (w) {
    verify({w}, [](ArraySpan given) {
      for (const double weight : to_doubles(given[0])) {
        if (!(weight >= 0)) fail(ErrorCode::kArgument, "expected w to be 0 or more, got ", weight);
      }
    });
  }

  const NDArray a = precision.widen(xa);
  const NDArray b = precision.widen(xb);
  Measure measure{p == INFINITY ? Metric::kChebyshev : metric, p.value_or(2),
                  precision.widen(w           ? w
                                  : variances ? variances
                                              : inverse)};
  if (takes_spread && !measure.weights) measure.weights = spread_of(concat({a, b}, 0), metric);
  if (metric == Metric::kStandardized) measure.weights = 1 / measure.weights;
  if (metric == Metric::kCosine || metric == Metric::kCorrelation) {
    const NDArray cosines = times_transposed(measure.direction(a), measure.direction(b));
    return precision.finish(clip(1 - cosines, number(0), number(2)));
  }
  if (static_cast<double>(m) * static_cast<double>(b.size()) <= kMaxAtOnce) {
    return precision.finish(measure.between(as_rows(a), b));
  }
  // Every metric is symmetric, and the loop goes over the fewer points.
  const NDArray rows = scan({}, {m <= n ? a : b}, std::min(m, n), false, [&](ArraySpan point) {
    return Arrays{measure.between(point[0], m <= n ? b : a)};
  })[0];
  return precision.finish(m <= n ? rows : swap_axes(rows, 0, 1));
}

constexpr Op kOps[] = {
    {"cdist(xa: array, xb: array, metric: 'euclidean'|'sqeuclidean'|'cityblock'|'chebyshev'|"
     "'minkowski'|'cosine'|'correlation'|'hamming'|'jaccard'|'canberra'|'braycurtis'|'seuclidean'|"
     "'mahalanobis' = 'euclidean', *, p: float?, w: array?, V: array?, VI: array?) "
     "-> distances: quotient(xa, xb)",
     "The distance from each row of xa to each row of xb. w weighs the columns.", bind<cdist>},
};

}  // namespace

std::span<const Op> distance_ops() { return kOps; }

}  // namespace nd
