#include "ops/nn/operands.h"

#include <algorithm>

#include "array/elements.h"
#include "array/promotion.h"
#include "core/error.h"
#include "kernels/value_range.h"
#include "primitives/convert.h"
#include "primitives/index/positions.h"
#include "primitives/reduce/statistics.h"

namespace nd {

Precision::Precision(ArraySpan operands) : result_(statistic_dtype(result_dtype(operands))) {}

NDArray Precision::widen(const NDArray& x) const { return x ? astype(x, working()) : x; }
NDArray Precision::finish(const NDArray& y) const { return astype(y, result_); }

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

bool is_zeros_and_ones(const NDArray& x) {
  if (!x.has_data()) return false;
  const kernels::ValueRange range = kernels::value_range(x.strided());
  return range.lowest == 0 && range.highest == 1 &&
         std::ranges::all_of(to_doubles(x), [](double value) { return value == 0 || value == 1; });
}

void require_fraction(const char* role, double value) {
  if (value >= 0 && value <= 1) return;
  fail(ErrorCode::kArgument, "expected ", role, " in [0, 1], got ", value);
}

NDArray as_indices_below(int64_t limit, const NDArray& x, const char* role) {
  NDArray indices = as_integers(x, role);
  if (!indices.has_data() || limit == kUnknown) return indices;
  const kernels::ValueRange range = kernels::value_range(indices.strided());
  if (range.lowest < 0 || range.highest >= static_cast<double>(limit)) {
    fail(ErrorCode::kArgument, "expected ", role, " in [0, ", limit, "), got ",
         range.lowest < 0 ? range.lowest : range.highest);
  }
  return indices;
}

}  // namespace nd
