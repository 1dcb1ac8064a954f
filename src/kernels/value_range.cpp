#include "kernels/value_range.h"

#include <algorithm>
#include <cmath>

#include "kernels/reader.h"
#include "kernels/simd.h"

namespace nd::kernels {
namespace {

template <class T>
[[gnu::noinline]] void extend(ValueRange& range, const T* values, size_t count) {
  const Batch<T> infinity(INFINITY);
  Batch<T> lowest = infinity;
  Batch<T> highest = -infinity;
  Batch<T> highest_finite = -infinity;
  Mask<T> nan(false);
  const auto take = [&](Batch<T> x) {
    lowest = select(x < lowest, x, lowest);
    highest = select(highest < x, x, highest);
    const Batch<T> finite = select(x < infinity, x, -infinity);
    highest_finite = select(highest_finite < finite, finite, highest_finite);
    nan = nan | isnan(x);
  };
  size_t i = 0;
  for (; i + kLanes<T> <= count; i += kLanes<T>) take(load(values + i));
  for (; i < count; ++i) take(Batch<T>(values[i]));
  range.lowest = std::min<double>(range.lowest, reduce_min(lowest));
  range.highest = std::max<double>(range.highest, reduce_max(highest));
  range.highest_finite = std::max<double>(range.highest_finite, reduce_max(highest_finite));
  range.has_nan |= any(nan);
}

template <class T>
void extend(ValueRange& range, const StridedView& view, DType dtype, size_t count) {
  Reader reader(view, dtype);
  while (count > 0) {
    const size_t step = std::min(count, Reader::kChunk);
    extend(range, static_cast<const T*>(reader.next(step)), step);
    count -= step;
  }
}

/// x - x has no bit set, unless x is infinite or NaN.
template <class T>
[[gnu::noinline]] bool run_is_finite(const void* source, size_t count) {
  const T* values = static_cast<const T*>(source);
  Batch<T> bits(0);
  const auto take = [&](Batch<T> x) { bits = bits | (x - x); };
  size_t i = 0;
  for (; i + 4 * kLanes<T> <= count; i += 4 * kLanes<T>) {
    for (size_t j = 0; j < 4; ++j) take(load(values + i + j * kLanes<T>));
  }
  for (; i < count; ++i) take(Batch<T>(values[i]));
  return !any(isnan(bits));
}

}  // namespace

bool all_finite(const StridedView& view) {
  auto count = static_cast<size_t>(element_count(view.shape));
  if (count == 0) return true;
  const DType dtype = widen_half(view.dtype);
  const auto is_finite = dtype == DType::kFloat32 ? run_is_finite<float> : run_is_finite<double>;
  Reader reader(view, dtype);
  while (count > 0) {
    const size_t step = reader.preferred_count(count);
    if (!is_finite(reader.next(step), step)) return false;
    count -= step;
  }
  return true;
}

ValueRange value_range(const StridedView& view) {
  ValueRange range{INFINITY, -INFINITY, -INFINITY, false};
  const auto count = static_cast<size_t>(element_count(view.shape));
  if (count == 0) return range;
  if (widen_half(view.dtype) == DType::kFloat32) {
    extend<float>(range, view, DType::kFloat32, count);
  } else {
    extend<double>(range, view, DType::kFloat64, count);
  }
  return range;
}

}  // namespace nd::kernels
