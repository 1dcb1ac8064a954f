// The ops that read or write by index.
#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"
#include "ops/checks.h"
#include "ops/onnx/families.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/elementwise/rounding.h"
#include "primitives/elementwise/selection.h"
#include "primitives/index/gather.h"
#include "primitives/index/sequence.h"
#include "primitives/shape/views.h"

namespace nd::onnx {
namespace {

/// The corner of x that the indices reach: across the other axes they may be shorter than x.
NDArray reached_part(const NDArray& x, const NDArray& indices, int64_t axis) {
  require_rank_of("indices", indices, x.ndim());
  const size_t along = normalize_axis(axis, x.ndim());
  Shape sizes = indices.shape();
  sizes[along] = x.shape()[along];
  for (size_t i = 0; i < sizes.size(); ++i) {
    if (sizes[i] <= x.shape()[i] || x.shape()[i] == kUnknown) continue;
    fail(ErrorCode::kShape, "expected indices no larger than ", x.shape(), " apart from axis ",
         along, ", got ", indices.shape());
  }
  return window(x, Dims::filled(x.ndim(), 0), Dims::filled(x.ndim(), 1), sizes);
}

NDArray gather_elements(const NDArray& x, const NDArray& indices, int64_t axis) {
  return take_along_axis(reached_part(x, indices, axis), indices, axis);
}

NDArray scatter_exactly(const NDArray& x, const Selection& selection, const NDArray& updates,
                        Combine combine) {
  require_shape_of("updates", updates, selection.shape_from(x.shape()));
  return scatter(x, selection, updates, combine);
}

NDArray scatter_elements(const NDArray& x, const NDArray& indices, const NDArray& updates,
                         int64_t axis, Combine combine) {
  if (reached_part(x, indices, axis).shape() == x.shape()) {
    return scatter_exactly(x, select_along_axis(x.shape(), indices, axis), updates, combine);
  }
  const NDArray places = reshape(iota(x.size(), DType::kUInt32), x.shape());
  return scatter_exactly(x, {gather_elements(places, indices, axis), 0, x.ndim()}, updates,
                         combine);
}

NDArray scatter_tuples(const NDArray& x, const NDArray& indices, const NDArray& updates,
                       Combine combine) {
  return scatter_exactly(x, select_tuples(x.shape(), indices, 0), updates, combine);
}

enum class CacheMode : uint8_t { kLinear, kCircular };

/// Writes each sample's update into its cache, from that sample's start on.
NDArray scatter_into_cache(const NDArray& cache, const NDArray& update, const NDArray& starts,
                           int64_t axis, CacheMode mode) {
  const size_t along = normalize_axis(axis, cache.ndim());
  if (along == 0) fail(ErrorCode::kArgument, "the sequence axis cannot be the batch axis");
  require_rank_of("update", update, cache.ndim());
  NDArray places = with_leading_axes(iota(update.shape()[along], DType::kInt64), along + 1);
  if (starts) {
    require_shape_of("write_indices", starts, {cache.dim(0)});
    const NDArray first = mode == CacheMode::kLinear ? as_counts(starts, "write_indices") : starts;
    places = places + reshape(first, starts.shape() + Shape::filled(along, 1));
  }
  if (mode == CacheMode::kCircular && !inferring()) {
    places = remainder(places, integer_number(cache.shape()[along]));
  }
  const Selection selection = select_along_axis(cache.shape().first(along + 1), places, along);
  return scatter_exactly(cache, selection, update, Combine::kUpdate);
}

NDArray reverse_sequences(const NDArray& x, const NDArray& lengths, int64_t batch_axis,
                          int64_t time_axis) {
  require_min_rank_of("input", x, 2);
  if ((batch_axis != 0 && batch_axis != 1) || time_axis != 1 - batch_axis) {
    fail(ErrorCode::kArgument,
         "expected batch_axis and time_axis to be 0 and 1 in either order, got ", batch_axis,
         " and ", time_axis);
  }
  require_shape_of("sequence_lens", lengths, {x.dim(batch_axis)});
  const NDArray ends =
      expand_dims(astype(as_counts(lengths, "sequence_lens"), DType::kInt64), {time_axis});
  const NDArray times = expand_dims(iota(x.dim(time_axis), DType::kInt64), {batch_axis});
  const NDArray sources = where(less(times, ends), ends - 1 - times, times);
  return gather(x, select_along_axis(x.shape().first(2), sources, time_axis));
}

NDArray nonzero(const NDArray& x) {
  return astype(coordinates_of(nonzero_positions(x), x.shape()), DType::kInt64);
}

// In the order of Combine.
#define ND_REDUCTION "reduction: 'none'|'add'|'mul'|'min'|'max' = 'none'"

constexpr Op kOps[] = {
    {"onnx.GatherElements(data: array, indices: array, *, axis: int = 0) -> y: data", "",
     bind<gather_elements>, kAnySizes, "take_along_axis"},
    {"onnx.ScatterElements(data: array, indices: array, updates: array, *, "
     "axis: int = 0, " ND_REDUCTION ") -> y: data",
     "", bind<scatter_elements>, kAnySizes, "put_along_axis"},
    {"onnx.ScatterND(data: array, indices: array, updates: array, *, " ND_REDUCTION ") -> y: data",
     "", bind<scatter_tuples>, kAnySizes, "scatter_nd"},
    {"onnx.TensorScatter(past_cache: array, update: array, write_indices: array?, *, axis: int = "
     "-2, "
     "mode: 'linear'|'circular' = 'linear') -> y: past_cache",
     "", bind<scatter_into_cache>, kAnySizes},
    {"onnx.ReverseSequence(input: array, sequence_lens: array, *, batch_axis: int = 1, "
     "time_axis: int = 0) -> y: input",
     "", bind<reverse_sequences>, kAnySizes},
    {"onnx.NonZero(X: array) -> y: int64", "", bind<nonzero>, kAnySizes, "nonzero"},
};

#undef ND_REDUCTION

}  // namespace

std::span<const Op> index_ops() { return kOps; }

}  // namespace nd::onnx
