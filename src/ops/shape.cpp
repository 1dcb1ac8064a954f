#include "array/elements.h"
#include "ops/families.h"
#include "primitives/shape/slice.h"
#include "primitives/shape/views.h"

namespace nd {
namespace {

NDArray rank(const NDArray& x) {
  if (!x.has_rank()) return NDArray::without_data(DType::kInt32, {});
  return scalar(static_cast<double>(x.ndim()), DType::kInt32);
}

NDArray transpose(const NDArray& x, const std::optional<Dims>& axes) {
  if (axes) return permute(x, *axes);
  Dims reversed = Dims::iota(x.ndim());
  std::ranges::reverse(reversed);
  return permute(x, reversed);
}

NDArray slice_by_text(const NDArray& x, std::string_view index) {
  return slice(x, parse_slices(index));
}

constexpr Op kOps[] = {
    {"rank(x: array) -> rank: int32", "The number of axes, as a scalar. It is not matrix rank.",
     bind<rank>, kAnyRank},
    {"identity(x: array) -> y: x", "A view of all of x; in a graph, a second name for a value.",
     bind<identity>, kView | kAnyRank},
    {"reshape(x: array, shape: shape) -> y: x",
     "The same elements in another shape, of which one size may be -1. A view where the strides "
     "allow, otherwise a copy.",
     bind<reshape>, kMethod | kView},
    {"transpose(x: array, axes: ints?) -> y: x", "A view with the axes in this order, or reversed.",
     bind<transpose>, kMethod | kView, "permute"},
    {"broadcastTo(x: array, shape: shape) -> y: x", "A read-only view, broadcast to the shape.",
     bind<broadcast_to>, kMethod | kView},
    {"slice(x: array, index: slices) -> y: x",
     "A view, as NumPy's basic indexing gives: a number, 'start:stop:step', '...' or null (a new "
     "axis) for each axis.",
     bind<slice_by_text>, kMethod | kView, "strided_slice"},
};

}  // namespace

std::span<const Op> shape_ops() { return kOps; }

}  // namespace nd
