// Copies of an array with more slices, or with fewer.
#include "array/elements.h"
#include "array/promotion.h"
#include "ops/checks.h"
#include "ops/families.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/elementwise/logic.h"
#include "primitives/elementwise/selection.h"
#include "primitives/index/gather.h"
#include "primitives/index/sequence.h"
#include "primitives/shape/join.h"
#include "primitives/shape/views.h"
#include "primitives/sort/sort.h"

namespace nd {
namespace {

using Axis = std::optional<int64_t>;

NDArray append(const NDArray& x, const NDArray& values, Axis axis) {
  const DType dtype = result_dtype({x, values});
  if (axis) return concat({x, values}, *axis);
  return concat({ravel(adapt(x, dtype)), ravel(adapt(values, dtype))}, 0);
}

NDArray insert(const NDArray& x, const NDArray& indices, const NDArray& values, Axis axis) {
  if (!axis) return insert(ravel(x), indices, values, 0);
  const size_t along = normalize_axis(*axis, x.ndim());
  const int64_t size = x.dim(*axis);
  if (indices.ndim() > 1) require_rank_of("indices", indices, 1);
  const bool is_mask = indices.dtype() == DType::kBool && indices.ndim() == 1;
  NDArray places =
      astype(is_mask ? nonzero_positions(indices) : as_integers(indices, "indices"), DType::kInt64);
  NDArray added = with_leading_axes(astype(as_values_for(values, x.dtype()), x.dtype()), x.ndim());
  // As x[:, 0] = values differs from x[:, [0]] = values.
  if (places.ndim() == 0) added = move_axis(added, 0, *axis);
  Shape shape = x.shape();
  shape[along] = places.size() == 1 ? added.dim(*axis) : places.size();
  NDArray both = concat({filled(shape, added, x.dtype()), x}, *axis);
  if (size == kUnknown) return both;
  places = as_indices_below(
      size + 1, where(less(places, number(0)), places + integer_number(size), places), "indices");
  // A stable sort by place puts each new slice before the old one.
  const NDArray keys =
      concat({filled({shape[along]}, places, DType::kUInt32), iota(size, DType::kUInt32)}, 0);
  return take(both, argsort(keys, 0), *axis);
}

NDArray kept_positions(int64_t size, const NDArray& indices) {
  if (indices.dtype() == DType::kBool) {
    require_shape_of("a mask", indices, {size});
    return nonzero_positions(logical_not(indices));
  }
  const Selection dropped = select_slices({size}, indices, 0);
  if (indices.ndim() == 0 && size > 0) {
    // The result's shape does not depend on one index, so a trace may compute it.
    const NDArray places = iota(size - 1, DType::kUInt32);
    return places + greater_equal(places, dropped.positions);
  }
  return nonzero_positions(scatter(filled({size}, 1.0, DType::kBool), dropped,
                                   scalar(0, DType::kBool), Combine::kUpdate));
}

NDArray without(const NDArray& x, const NDArray& indices, Axis axis) {
  if (!axis) return without(ravel(x), indices, 0);
  const size_t along = normalize_axis(*axis, x.ndim());
  return gather(x, {kept_positions(x.dim(*axis), indices), along, along + 1});
}

constexpr Op kOps[] = {
    {"append(x: array, values: array, axis: int?) -> y: promote(x, values)",
     "A copy of x with the values after it along the axis, or of both flattened.", bind<append>},
    {"insert(x: array, indices: indices, values: array, axis: int?) -> y: x",
     "A copy with the values before the slices across the axis, or the elements in C order, at the "
     "indices.",
     bind<insert>},
    {"delete(x: array, indices: indices, axis: int?) -> y: x",
     "A copy without the slices across the axis, or the elements in C order, at the indices or "
     "where a mask is true.",
     bind<without>},
};

}  // namespace

std::span<const Op> editing_ops() { return kOps; }

}  // namespace nd
