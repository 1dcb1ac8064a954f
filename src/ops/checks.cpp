#include "ops/checks.h"

#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"
#include "kernels/value_range.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/elementwise/logic.h"
#include "primitives/index/positions.h"
#include "primitives/reduce/reduce.h"

namespace nd {

void require_shape_of(const char* role, const NDArray& x, const Shape& shape) {
  if (!x || shapes_agree(x.shape(), shape)) return;
  fail(ErrorCode::kShape, "expected ", role, " of shape ", shape, ", got ", x.shape());
}

void require_broadcast_of(const char* role, const NDArray& x, const Shape& shape) {
  if (!x) return;
  bool fits = x.ndim() <= shape.size();
  for (size_t back = 1; fits && back <= x.ndim(); ++back) {
    const int64_t size = x.shape()[x.ndim() - back];
    fits = size == 1 || sizes_agree(size, shape[shape.size() - back]);
  }
  if (fits) return;
  fail(ErrorCode::kShape, "expected ", role, " to broadcast to ", shape, ", got ", x.shape());
}

void require_axes_of(const char* role, const NDArray& x, size_t ndim, const char* layout) {
  if (!x || x.ndim() == ndim) return;
  fail(ErrorCode::kShape, "expected ", role, " of shape ", layout, ", got ", x.shape());
}

void require_rank_of(const char* role, const NDArray& x, size_t ndim) {
  if (!x || x.ndim() == ndim) return;
  fail(ErrorCode::kShape, "expected rank ", ndim, " for ", role, ", got shape ", x.shape());
}

void require_min_rank_of(const char* role, const NDArray& x, size_t ndim) {
  if (!x || x.ndim() >= ndim) return;
  fail(ErrorCode::kShape, "expected rank ", ndim, " or more for ", role, ", got shape ", x.shape());
}

void require_count(const char* role, int64_t count) {
  if (count >= 0 || count == kUnknown) return;
  fail(ErrorCode::kArgument, "expected 0 or more for ", role, ", got ", count);
}

void require_fraction(const char* role, double value) {
  if (value >= 0 && value <= 1) return;
  fail(ErrorCode::kArgument, "expected ", role, " in [0, 1], got ", value);
}

void require_all(const NDArray& holds, const char* expected) {
  if (inferring()) return;
  verify({all(holds.alias())}, [expected](ArraySpan given) {
    if (to_doubles(all(given[0]))[0] == 0) fail(ErrorCode::kArgument, "expected ", expected);
  });
}

NDArray ascends(const NDArray& vector) {
  const auto [later, earlier] = Neighbours(vector.alias(), 0);
  return logical_or(less_equal(earlier, later), isnan(later));
}

NDArray as_indices_below(int64_t limit, const NDArray& x, const char* role) {
  NDArray indices = as_integers(x, role);
  if (limit == kUnknown) return indices;
  verify({indices}, [=](ArraySpan given) {
    const kernels::ValueRange range = kernels::value_range(given[0].strided());
    if (range.lowest >= 0 && range.highest < static_cast<double>(limit)) return;
    fail(ErrorCode::kArgument, "expected ", role, " in [0, ", limit, "), got ",
         range.lowest < 0 ? range.lowest : range.highest);
  });
  return indices;
}

}  // namespace nd
