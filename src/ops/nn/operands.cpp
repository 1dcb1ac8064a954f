#include "ops/nn/operands.h"

#include <algorithm>

#include "array/elements.h"
#include "array/promotion.h"
#include "kernels/value_range.h"
#include "primitives/convert.h"
#include "primitives/reduce/statistics.h"

namespace nd {

Precision::Precision(ArraySpan operands) : result_(statistic_dtype(result_dtype(operands))) {}

NDArray Precision::widen(const NDArray& x) const { return x ? astype(x, working()) : x; }
NDArray Precision::finish(const NDArray& y) const { return astype(y, result_); }

bool is_zeros_and_ones(const NDArray& x) {
  if (!x.has_data()) return false;
  const kernels::ValueRange range = kernels::value_range(x.strided());
  return range.lowest == 0 && range.highest == 1 &&
         std::ranges::all_of(to_doubles(x), [](double value) { return value == 0 || value == 1; });
}

}  // namespace nd
