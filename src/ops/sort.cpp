#include "primitives/sort/sort.h"

#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"
#include "ops/checks.h"
#include "ops/families.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/elementwise/logic.h"
#include "primitives/elementwise/selection.h"
#include "primitives/index/gather.h"
#include "primitives/reduce/reduce.h"
#include "primitives/reduce/scan.h"
#include "primitives/shape/join.h"
#include "primitives/shape/views.h"

namespace nd {
namespace {

template <auto kSort>
NDArray sort_op(const NDArray& x, int64_t axis, bool descending, bool /*stable*/) {
  return kSort(x, axis, {.descending = descending});
}

Arrays top_k(const NDArray& x, int64_t k, int64_t axis, bool largest) {
  const int64_t size = x.shape()[normalize_axis(axis, x.ndim())];
  if (k != kUnknown && (k < 0 || (size != kUnknown && k > size))) {
    fail(ErrorCode::kArgument, "expected k from 0 to the size of axis ", axis, " of ", x.shape(),
         ", got ", k);
  }
  const NDArray indices = argsort_first(x, k, axis, {.descending = largest, .nan_first = largest});
  return {take_along_axis(x, indices, axis), indices};
}

enum class Side : uint8_t { kLeft, kRight };

/// A loop that searches one vector pays for this once.
void require_ascending(const NDArray& vector) {
  const uint32_t version = vector.buffer()->version() + 1;
  if (vector.size() < 2 || vector.header().ascending_version == version) return;
  const NDArray falls = logical_not(ascends(vector));
  if (to_doubles(any(falls))[0] != 0) {
    const auto place = static_cast<int64_t>(to_doubles(nonzero_positions(falls))[0]);
    fail(ErrorCode::kArgument, "expected an ascending vector, but element ", place + 1,
         " belongs before element ", place, ": sort it first");
  }
  vector.header().ascending_version = version;
}

NDArray searchsorted(const NDArray& given, const NDArray& values, Side side, bool validate,
                     const NDArray& sorter) {
  require_shape_of("sorter", sorter, given.shape());
  const NDArray sorted = sorter ? take(given, sorter, 0) : given;
  if (validate && sorted.ndim() == 1 && !inferring()) require_ascending(sorted);
  return search_sorted(sorted, values, side == Side::kRight);
}

NDArray digitize(const NDArray& x, const NDArray& bins, bool right) {
  require_rank_of("bins", bins, 1);
  if (inferring() || bins.size() < 2) return search_sorted(bins, x, !right);
  const NDArray reversed = flip(bins, {0});
  const NDArray falls = squeeze(narrow(greater(bins, reversed), 0, 0, 1), {0});
  const NDArray edges = where(falls, reversed, bins);
  require_all(ascends(edges), "bins that ascend or descend");
  const NDArray places = search_sorted(edges, x, !right);
  return where(falls, static_cast<double>(bins.size()) - places, places);
}

NDArray isin(const NDArray& x, const NDArray& candidates, bool invert, bool /*assume_unique*/) {
  if (inferring() || candidates.size() == 0) return filled(x.shape(), invert, DType::kBool);
  if (candidates.ndim() == 0) return (invert ? not_equal : equal)(x, candidates);
  const NDArray sorted = sort(ravel(candidates), 0);
  const Selection nearest =
      select_slices(sorted.shape(), search_sorted(sorted, x, false), 0, IndexMode::kClip);
  return (invert ? not_equal : equal)(x, gather(sorted, nearest));
}

/// For a sorted vector, whether each element differs from the one before it.
NDArray starts_run(const NDArray& sorted, bool equal_nan) {
  const auto [later, earlier] = Neighbours(sorted, 0);
  NDArray repeats = equal(later, earlier);
  if (equal_nan) repeats = logical_or(repeats, isnan(earlier));
  return logical_not(embed(repeats, {1}, {1}, sorted.shape()));
}

NDArray unique(const NDArray& x, bool equal_nan) {
  const NDArray sorted = sort(reshape(x, {-1}), 0);
  return gather(sorted, {nonzero_positions(starts_run(sorted, equal_nan)), 0, 1});
}

NDArray unique_values(const NDArray& x) { return unique(x, false); }

/// The runs of equal elements in a sorted vector. As in NumPy, each NaN is a run of its own.
struct Runs {
  explicit Runs(const NDArray& sorted_vector)
      : sorted(sorted_vector),
        is_start(starts_run(sorted, false)),
        starts{nonzero_positions(is_start), 0, 1} {}

  NDArray values() const { return gather(sorted, starts); }

  NDArray counts() const {
    require_int32_count(sorted.size());
    const NDArray end = filled({1}, static_cast<double>(sorted.size()), DType::kInt32);
    return differences(concat({astype(starts.positions, DType::kInt32), end}, 0), 0);
  }

  /// The run of each element of the array that `sorting` sorted.
  NDArray inverse(const NDArray& sorting, const Shape& shape) const {
    const NDArray numbers = astype(cumsum(is_start, 0), DType::kInt32) - 1;
    return reshape(scatter_add(sorted.shape(), select_slices(sorted.shape(), sorting, 0), numbers),
                   shape);
  }

  NDArray sorted;
  NDArray is_start;
  Selection starts;
};

Arrays unique_counts(const NDArray& x) {
  const Runs runs(sort(reshape(x, {-1}), 0));
  return {runs.values(), runs.counts()};
}

Arrays unique_all(const NDArray& x) {
  const NDArray flat = reshape(x, {-1});
  const NDArray sorting = argsort(flat, 0);
  const Runs runs(take(flat, sorting, 0));
  return {runs.values(), gather(sorting, runs.starts), runs.inverse(sorting, x.shape()),
          runs.counts()};
}

Arrays unique_inverse(const NDArray& x) {
  const Arrays results = unique_all(x);
  return {results[0], results[2]};
}

constexpr Op kOps[] = {
    {"sort(x: array, axis: int = -1, *, descending: bool = false, stable: bool = true) -> sorted: "
     "x",
     "A copy sorted stably along the axis. NaN comes last in either direction.",
     bind<sort_op<sort>>},
    {"argsort(x: array, axis: int = -1, *, descending: bool = false, stable: bool = true) "
     "-> indices: int32",
     "The indices that sort x stably along the axis. NaN comes last in either direction.",
     bind<sort_op<argsort>>, kMethod},
    {"topK(x: array, k: size, *, axis: int = -1, largest: bool = true) "
     "-> values: x, indices: int32",
     "The k largest or smallest along the axis, best first. Ties take the lower index, and NaN "
     "counts as largest.",
     bind<top_k>},
    {"searchsorted(sorted: array, values: array, side: 'left'|'right' = 'left', *, "
     "validate: bool = true, sorter: indices?) -> indices: int32",
     "Where each value belongs in an ascending vector: left or right of its equals. A vector that "
     "does not ascend is an error, unless validate is false, or sorter holds the indices that sort "
     "it.",
     bind<searchsorted>},
    {"digitize(x: array, bins: array, right: bool = false) -> indices: int32",
     "The number of the bin that holds each element, for edges that ascend or descend. With right, "
     "a bin includes its upper edge instead of its lower one.",
     bind<digitize>},
    {"isin(x: array, testElements: array, *, invert: bool = false, assumeUnique: bool = false) "
     "-> y: bool",
     "Whether each element of x is among the test elements.", bind<isin>},
    {"unique(x: array, *, equalNan: bool = true) -> values: x", "The distinct elements, ascending.",
     bind<unique>},
    {"uniqueValues(x: array) -> values: x",
     "The distinct elements, ascending. Each NaN is distinct.", bind<unique_values>},
    {"uniqueCounts(x: array) -> values: x, counts: int32",
     "The distinct elements, ascending, and how often each occurs. Each NaN is distinct.",
     bind<unique_counts>},
    {"uniqueInverse(x: array) -> values: x, inverse: int32",
     "The distinct elements, ascending, and the index among them of each element of x. Each NaN "
     "is distinct.",
     bind<unique_inverse>},
    {"uniqueAll(x: array) -> values: x, indices: int32, inverse: int32, counts: int32",
     "The results of uniqueInverse and uniqueCounts, and where in C order each value first occurs.",
     bind<unique_all>},
};

}  // namespace

std::span<const Op> sort_ops() { return kOps; }

}  // namespace nd
