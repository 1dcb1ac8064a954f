#include <cmath>

#include "array/apply.h"
#include "array/elements.h"
#include "array/promotion.h"
#include "core/error.h"
#include "ops/checks.h"
#include "ops/families.h"
#include "ops/overflow.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/index/gather.h"
#include "primitives/index/sequence.h"
#include "primitives/reduce/reduce.h"
#include "primitives/reduce/scan.h"
#include "primitives/reduce/statistics.h"
#include "primitives/shape/join.h"
#include "primitives/shape/views.h"
#include "primitives/sort/sort.h"

namespace nd {
namespace {

double item(const NDArray& x) { return to_doubles(x)[0]; }

void check_weights(const NDArray& x, const NDArray& weights) {
  if (weights && weights.is_weak()) {
    fail(ErrorCode::kArgument, "expected an array for weights, got a number");
  }
  if (weights && x.has_rank() && weights.has_rank() && !shapes_agree(x.shape(), weights.shape())) {
    fail(ErrorCode::kShape, "expected weights of shape ", x.shape(), ", got ", weights.shape());
  }
}

/// For each bin, the number of elements that name it, or their weights' sum in a wide dtype.
NDArray tally(const NDArray& bins, int64_t count, const NDArray& weights) {
  if (!weights) require_int32_count(bins.size());
  const NDArray terms = !weights ? scalar(1, DType::kInt32)
                        : is_float(weights.dtype())
                            ? astype(weights, DType::kFloat64)
                            : astype(weights, accumulator_for(weights.dtype()));
  return scatter_add({count}, select_slices({count}, bins, 0), terms);
}

NDArray bincount(const NDArray& x, const NDArray& weights, int64_t minlength) {
  if (x.ndim() != 1) fail(ErrorCode::kShape, "expected a vector, got shape ", x.shape());
  const NDArray bins = x.dtype() == DType::kBool ? astype(x, DType::kUInt8) : as_integers(x, "x");
  if (minlength < 0 && minlength != kUnknown) {
    fail(ErrorCode::kArgument, "expected a minlength of 0 or more, got ", minlength);
  }
  check_weights(x, weights);
  const DType dtype = weights ? statistic_dtype(weights.dtype()) : DType::kInt32;
  if (inferring()) return NDArray::without_data(dtype, {kUnknown});

  int64_t count = minlength;
  if (x.size() > 0) {
    const double lowest = item(min(bins));
    const double highest = item(max(bins));
    if (lowest < 0) fail(ErrorCode::kArgument, "expected no negative element, got ", lowest);
    if (highest >= kMaxElements) {
      fail(ErrorCode::kLimit, "expected elements below ", kMaxElements, ", got ", highest);
    }
    count = std::max(count, static_cast<int64_t>(highest) + 1);
  }
  checked_element_count({count});
  return astype(tally(bins, count, weights ? astype(weights, DType::kFloat64) : weights), dtype);
}

int64_t bin_count(const NDArray& bins) {
  const NDArray whole = as_integers(bins, "a number of bins");
  if (!whole.has_data()) return kUnknown;
  const double count = item(whole);
  if (count < 1 || count >= INT32_MAX) {
    fail(ErrorCode::kArgument, "expected from 1 to ", INT32_MAX - 1, " bins, got ", count);
  }
  return static_cast<int64_t>(count);
}

/// Rounded as NumPy rounds them: computed in the dtype of the ends, then converted.
NDArray even_edges(const NDArray& x, int64_t count, const NDArray& range) {
  const DType dtype = statistic_dtype(x.dtype());
  NDArray first = scalar(0, DType::kFloat64);
  NDArray last = scalar(1, DType::kFloat64);
  if (range) {
    first = astype(narrow(range, 0, 0, 1), DType::kFloat64);
    last = astype(narrow(range, 0, 1, 1), DType::kFloat64);
  } else if (x.size() > 0) {
    first = astype(min(x), dtype);
    last = astype(max(x), dtype);
  }
  const double low = item(first);
  const double high = item(last);
  if (!std::isfinite(low) || !std::isfinite(high) || low > high) {
    fail(ErrorCode::kArgument, "expected a finite, ascending range, got ", low, " to ", high);
  }
  if (low == high) {
    first = first - 0.5;
    last = last + 0.5;
  }
  const NDArray step = (last - first) / static_cast<double>(count);
  const NDArray starts = iota(count, first.dtype()) * step + first;
  const NDArray edges = astype(concat({starts, reshape(last, {1})}, 0), dtype);
  const auto [later, earlier] = Neighbours(edges, 0);
  if (item(all(less(earlier, later))) == 0) {
    fail(ErrorCode::kArgument, "cannot divide the range ", low, " to ", high, " into ", count,
         " bins in ", name_of(dtype));
  }
  return edges;
}

NDArray given_edges(const NDArray& edges) {
  if (edges.ndim() != 1 || edges.size() == 0) {
    fail(ErrorCode::kShape, "expected a number of bins or a vector of edges, got shape ",
         edges.shape());
  }
  const auto [later, earlier] = Neighbours(edges, 0);
  if (!inferring() && item(all(less_equal(earlier, later))) == 0) {
    fail(ErrorCode::kArgument, "expected edges that never decrease and are not NaN");
  }
  return edges;
}

NDArray edges_for(const NDArray& x, const NDArray& bins, const NDArray& range) {
  if (!bins.has_rank()) {
    if (is_float(bins.dtype())) return NDArray::without_data(bins.dtype(), {kUnknown});
    // The dtype of the edges depends on which it is.
    fail(ErrorCode::kShape, "cannot tell whether bins is a count or edges: give it a shape");
  }
  if (bins.ndim() > 0) return given_edges(bins);
  if (range && range.has_rank() && !shapes_agree(range.shape(), {2})) {
    fail(ErrorCode::kShape, "expected a range [low, high], got shape ", range.shape());
  }
  const int64_t count = bin_count(bins);
  if (inferring()) return NDArray::without_data(statistic_dtype(x.dtype()), {add_sizes(count, 1)});
  return even_edges(x, count, range);
}

/// Slot 0 is below the bins and the last slot above them. The last bin includes its upper edge.
NDArray slots_of(const NDArray& values, const NDArray& edges) {
  return search_sorted(edges, values, true) - equal(values, narrow(edges, 0, edges.size() - 1, 1));
}

NDArray widths_of(const NDArray& edges) {
  return differences(astype(edges, statistic_dtype(edges.dtype())), 0);
}

Arrays histogram(const NDArray& x, const NDArray& bins, const NDArray& range,
                 const NDArray& weights, bool density) {
  check_weights(x, weights);
  const NDArray edges = edges_for(x, bins, range);
  const int64_t count = edges.size() == kUnknown ? kUnknown : edges.size() - 1;
  const DType dtype = density   ? DType::kFloat64
                      : weights ? accumulator_for(weights.dtype())
                                : DType::kInt32;
  if (inferring()) return {NDArray::without_data(dtype, {count}), edges};

  const NDArray totals =
      tally(slots_of(ravel(x), edges), count + 2, weights ? ravel(weights) : weights);
  const NDArray counts = astype(narrow(totals, 0, 1, count), dtype);
  if (!density) return {counts, edges};
  return {counts / widths_of(edges) / sum(counts), edges};
}

Arrays histogram2d(const NDArray& x, const NDArray& y, Arrays bins, const NDArray& range,
                   const NDArray& weights, bool density) {
  require_rank_of("x", x, 1);
  require_shape_of("y", y, x.shape());
  require_shape_of("range", range, {2, 2});
  check_weights(x, weights);
  if (bins.empty()) bins.push_back(number(10));
  if (bins.size() == 1 && bins[0].ndim() > 0 && bins[0].dim(0) == 2) bins = unstack(bins[0], 0);
  if (bins.size() > 2) fail(ErrorCode::kArgument, "expected bins for two axes, got ", bins.size());
  const Arrays ranges = range ? unstack(range, 0) : Arrays(2);
  const DType dtype = statistic_dtype(result_dtype({x, y}));
  const NDArray rows = edges_for(astype(x, dtype), bins.front(), ranges[0]);
  const NDArray columns = edges_for(astype(y, dtype), bins.back(), ranges[1]);
  const Shape shape{add_sizes(rows.size(), -1), add_sizes(columns.size(), -1)};
  NDArray counts = NDArray::without_data(DType::kFloat64, shape);
  if (!inferring()) {
    const Shape all{shape[0] + 2, shape[1] + 2};
    require_int32_count(element_count(all));
    const NDArray slots = slots_of(x, rows) * static_cast<double>(all[1]) + slots_of(y, columns);
    const NDArray totals =
        tally(slots, element_count(all), weights ? astype(weights, DType::kFloat64) : weights);
    counts = astype(window(reshape(totals, all), {1, 1}, {1, 1}, shape), DType::kFloat64);
    if (density) {
      counts = counts / expand_dims(widths_of(rows), {1}) / widths_of(columns) / sum(counts);
    }
  }
  return {counts, astype(rows, dtype), astype(columns, dtype)};
}

constexpr Op kOps[] = {
    {"bincount(x: indices, weights: array?, *, minlength: size = 0) "
     "-> counts: quotient(weights) | int32",
     "How often each of 0, 1, ... occurs in a vector, or the sum of its weights.", bind<bincount>},
    {"histogram(x: array, bins: array = 10, range: array?, *, weights: array?, "
     "density: bool = false, overflow) -> counts: density=true? float64 | accumulate(weights) | "
     "int32, "
     "edges: bins=vector? bins | quotient(x)",
     "Counts or weighs the elements in bins [low, high), the last of them closed. Give their "
     "number over a range, or their edges, which keep their dtype. A density is float64.",
     bind_checked<histogram, kSums>, kAnyRank},
    {"histogram2d(x: array, y: array, bins: arrays?, range: array?, *, weights: array?, "
     "density: bool = false) -> counts: float64, xEdges: quotient(x, y), yEdges: quotient(x, y)",
     "Counts or weighs points in a grid, whose rows follow x. bins is a number (10) or edges as "
     "histogram takes them, or a pair of those; range is a pair of ranges.",
     bind<histogram2d>},
};

}  // namespace

std::span<const Op> histogram_ops() { return kOps; }

}  // namespace nd
