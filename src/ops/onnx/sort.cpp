// The ops that order elements or slices.
#include "primitives/sort/sort.h"

#include "ops/onnx/families.h"
#include "ops/registry/call.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/index/gather.h"
#include "primitives/shape/views.h"

namespace nd::onnx {
namespace {

Arrays with_wide_indices(Arrays results) {
  for (size_t i = 1; i < results.size(); ++i) results[i] = astype(results[i], DType::kInt64);
  return results;
}

/// Sorted results also serve a node that allows any order.
Arrays top_k(const NDArray& x, int64_t k, int64_t axis, bool largest, bool /*sorted*/) {
  return with_wide_indices(call_many("top_k", {x, k}, {{"axis", axis}, {"largest", largest}}));
}

/// In the order of uniqueAll's results.
enum UniqueResult : uint8_t { kValues, kFirst, kInverse, kCounts };

Arrays distinct(const NDArray& x) { return with_wide_indices(call_many("unique_all", {x})); }

/// The distinct slices across the first axis, in lexicographic order. Their values are left out.
Arrays distinct_slices(const NDArray& x) {
  const int64_t count = x.dim(0);
  const NDArray rows = reshape(x, {count, element_count(x.shape().from(1))});
  Arrays groups = distinct(filled({count}, 0.0, DType::kInt64));
  for (int64_t i = 0; i < rows.dim(1) && groups[kFirst].size() < count; ++i) {
    const NDArray ranks = distinct(ravel(narrow(rows, 1, i, 1)))[kInverse];
    groups = distinct(groups[kInverse] * static_cast<double>(count) + ranks);
  }
  return groups;
}

Arrays unique(const NDArray& input, std::optional<int64_t> axis, bool sorted) {
  const NDArray x = axis ? input : ravel(input);
  const auto along = static_cast<int64_t>(normalize_axis(axis.value_or(0), x.ndim()));
  Arrays results = x.ndim() == 1 ? distinct(x) : distinct_slices(move_axis(x, along, 0));
  if (!sorted) {
    const NDArray order = argsort(results[kFirst], 0);
    results[kFirst] = take(results[kFirst], order, 0);
    results[kCounts] = take(results[kCounts], order, 0);
    results[kInverse] = take(argsort(order, 0), results[kInverse], 0);
  }
  results[kValues] = take(x, results[kFirst], along);
  return with_wide_indices(std::move(results));
}

Arrays infer_unique(const NDArray& x, std::optional<int64_t> axis) {
  Shape shape = axis ? x.shape() : Shape{x.size()};
  const int64_t count =
      std::exchange(shape[normalize_axis(axis.value_or(0), shape.size())], kUnknown);
  const NDArray for_each_value = NDArray::without_data(DType::kInt64, {kUnknown});
  return {NDArray::without_data(x.dtype(), shape), for_each_value,
          NDArray::without_data(DType::kInt64, {count}), for_each_value};
}

constexpr Op kOps[] = {
    {"onnx.TopK(X: array, k: size, *, axis: int = -1, largest: bool = true, sorted: bool = true) "
     "-> values: X, indices: int64",
     "", bind<top_k>, kAnySizes, "top_k"},
    {"onnx.Unique(X: array, *, axis: int?, sorted: bool = true) "
     "-> y: X, indices: int64, inverse: int64, counts: int64",
     "Each NaN is distinct.", bind_with_infer<unique, infer_unique>, kAnySizes, "unique_all"},
};

}  // namespace

std::span<const Op> sort_ops() { return kOps; }

}  // namespace nd::onnx
