#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"
#include "ops/families.h"
#include "primitives/convert.h"
#include "primitives/shape/slice.h"
#include "primitives/shape/views.h"

namespace nd {
namespace {

NDArray rank(const NDArray& x) {
  if (!x.has_rank()) return NDArray::without_data(DType::kInt32, {});
  return scalar(static_cast<double>(x.ndim()), DType::kInt32);
}

/// Sizes as int32. Inference keeps them if it knows all, for the ops that they feed.
NDArray sizes_as_array(const Dims& sizes, const Shape& shape) {
  if (sizes.contains(kUnknown)) return NDArray::without_data(DType::kInt32, shape);
  for (int64_t size : sizes) {
    if (size > INT32_MAX) fail(ErrorCode::kLimit, "expected a size that fits int32, got ", size);
  }
  return copy_elements(int64_vector(sizes), DType::kInt32).view(shape, {1});
}

NDArray shape_of(const NDArray& x) {
  if (!x.has_rank()) return NDArray::without_data(DType::kInt32, {kUnknown});
  return sizes_as_array(x.shape(), {static_cast<int64_t>(x.ndim())});
}

NDArray size_along(const NDArray& x, std::optional<int64_t> axis) {
  const bool whole = !axis || !x.has_rank();
  return sizes_as_array({whole ? x.size() : x.shape()[normalize_axis(*axis, x.ndim())]}, {});
}

NDArray matrix_transpose(const NDArray& x) {
  if (x.ndim() < 2) fail(ErrorCode::kShape, "expected matrices [..., m, n], got ", x.shape());
  return swap_axes(x, -2, -1);
}

NDArray squeeze_axes(const NDArray& x, const std::optional<Dims>& axes) {
  if (axes) return squeeze(x, *axes);
  if (x.shape().contains(kUnknown)) throw ShapeNotKnown{};
  Dims single;
  for (int64_t axis : Dims::iota(x.ndim())) {
    if (x.dim(axis) == 1) single.push_back(axis);
  }
  return squeeze(x, single);
}

NDArray flip_axes(const NDArray& x, const std::optional<Dims>& axes) {
  return flip(x, axes ? *axes : Dims::iota(x.ndim()));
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

NDArray identity_op(const NDArray& x) {
  if (!x.is_weak()) return identity(x);
  fail(ErrorCode::kArgument, "expected an array to pass on, got a number: eye(n) makes the ",
       "identity matrix, and array(n) a scalar");
}

NDArray reshape_op(const NDArray& x, const Shape& shape, std::optional<bool> copies) {
  NDArray y = reshape(x, shape);
  if (!copies || (y.buffer() != x.buffer()) == *copies || inferring()) return y;
  if (*copies) return copy(y);
  fail(ErrorCode::kArgument, "only a copy of this view can have the shape ", shape);
}

template <size_t kAxes>
NDArray at_least(const NDArray& x) {
  if (kAxes == 3 && x.ndim() < 3) return expand_dims(with_leading_axes(x, 2), {2});
  return with_leading_axes(x, kAxes);
}

Arrays broadcast_arrays(Arrays arrays) {
  Shape shape;
  for (const NDArray& x : arrays) shape = broadcast_shapes(shape, x.shape());
  for (NDArray& x : arrays) x = broadcast_to(x, shape);
  return arrays;
}

constexpr Op kOps[] = {
    {"rank(x: array) -> rank: int32", "The number of axes, as a scalar. It is not matrix rank.",
     bind<rank>, kAnyRank | kComplex},
    {"shape(x: array) -> shape: int32", "The sizes of the axes as a vector, for use in graphs.",
     bind<shape_of>, kAnyRank | kGivesSizes | kComplex},
    {"size(x: array, axis: int?) -> size: int32",
     "The number of elements, or the size of one axis, as a scalar for use in graphs.",
     bind<size_along>, kAnyRank | kComplex},
    {"identity(x: array) -> y: x", "A view of all of x; in a graph, a second name for a value.",
     bind<identity_op>, kView | kAnyRank | kMovesElements | kComplex},
    {"reshape(x: array, shape: shape, *, copy: bool?) -> y: x",
     "The same elements in another shape, of which one size may be -1. A view where the strides "
     "allow, otherwise a copy, unless copy demands one or the other.",
     bind<reshape_op>, kMethod | kView | kMovesElements | kComplex},
    {"ravel(x: array) -> y: x",
     "The elements in C order as a vector. A view where the strides allow, otherwise a copy.",
     bind<ravel>, kMethod | kView | kMovesElements | kComplex},
    {"flatten(x: array) -> y: x", "A copy of the elements in C order, as a vector.", bind<ravel>,
     kMethod | kMovesElements | kComplex},
    {"transpose(x: array, axes: ints?) -> y: x", "A view with the axes in this order, or reversed.",
     bind<transpose>, kMethod | kView | kComplex, "permute"},
    {"permuteDims(x: array, axes: ints?) -> y: x", "Another name for `transpose`.", bind<transpose>,
     kView | kComplex},
    {"swapaxes(x: array, axis1: int, axis2: int) -> y: x", "A view with two axes exchanged.",
     bind<swap_axes>, kMethod | kView | kComplex, "swap_axes"},
    {"moveaxis(x: array, source: ints, destination: ints) -> y: x",
     "A view with some axes moved, and the others in their order.", bind<move_axes>,
     kView | kComplex},
    {"matrixTranspose(x: array) -> y: x", "A view with the last two axes exchanged.",
     bind<matrix_transpose>, kView | kComplex},
    {"linalg.matrixTranspose(x: array) -> y: x", "Another name for `matrixTranspose`.",
     bind<matrix_transpose>, kView | kComplex, "=linalg_matrix_transpose"},
    {"atleast1d(x: array) -> y: x", "A view in which a scalar has the shape [1].",
     bind<at_least<1>>, kView | kComplex},
    {"atleast2d(x: array) -> y: x", "A view in which a scalar or a vector has the shape [1, n].",
     bind<at_least<2>>, kView | kComplex},
    {"atleast3d(x: array) -> y: x",
     "A view in which a scalar, a vector or a matrix has the shape [m, n, 1].", bind<at_least<3>>,
     kView | kComplex},
    {"squeeze(x: array, axis: ints?) -> y: x", "A view without these axes of size 1, or all such.",
     bind<squeeze_axes>, kMethod | kView | kMovesElements | kComplex},
    {"expandDims(x: array, axis: ints = 0) -> y: x",
     "A view with axes of size 1 at these places of the result.", bind<expand_dims>,
     kMethod | kView | kMovesElements | kComplex},
    {"flip(x: array, axis: ints?) -> y: x", "A view that runs backwards along the axes, or all.",
     bind<flip_axes>, kMethod | kView | kMovesElements | kComplex},
    {"broadcastTo(x: array, shape: shape) -> y: x", "A read-only view, broadcast to the shape.",
     bind<broadcast_to>, kMethod | kView | kComplex},
    {"broadcastArrays(arrays: arrays) -> views: arrays...",
     "A read-only view of each array, broadcast to their common shape.", bind<broadcast_arrays>,
     kView | kVariadic | kListsVectors | kComplex},
    {"slice(x: array, index: slices) -> y: x",
     "A view, as NumPy's basic indexing gives: a number, 'start:stop:step', '...' or null (a new "
     "axis) for each axis.",
     bind<slice_by_text>, kMethod | kView | kMovesElements | kComplex},
};

}  // namespace

std::span<const Op> shape_ops() { return kOps; }

}  // namespace nd
