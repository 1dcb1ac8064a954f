#include "kernels/reduce/sum.h"

#include "kernels/cast.h"
#include "kernels/reader.h"
#include "kernels/simd.h"

namespace nd::kernels {
namespace {

template <class T>
T pairwise_sum(Reader& reader, size_t count) {
  if (count > Reader::kChunk) {
    const T first_half = pairwise_sum<T>(reader, count / 2);
    return first_half + pairwise_sum<T>(reader, count - count / 2);
  }
  const T* values = static_cast<const T*>(reader.next(count));
  Batch<T> lanes(0);
  size_t i = 0;
  for (; i + kLanes<T> <= count; i += kLanes<T>) lanes += load(values + i);
  T total = reduce_add(lanes);
  for (; i < count; ++i) total += values[i];
  return total;
}

template <class T>
void sum_runs_as(DType dtype, const StridedView& view, size_t run, const StridedView& out) {
  Reader reader(view, dtype);
  for (int64_t i = 0, count = element_count(out.shape); i < count; ++i) {
    const T total = pairwise_sum<T>(reader, run);
    cast(dtype, &total, out.dtype, out.data + i * size_of(out.dtype), 1);
  }
}

}  // namespace

void sum_runs(const StridedView& view, size_t run, const StridedView& out) {
  if (is_float(out.dtype)) return sum_runs_as<double>(DType::kFloat64, view, run, out);
  sum_runs_as<uint64_t>(DType::kUInt64, view, run, out);
}

}  // namespace nd::kernels
