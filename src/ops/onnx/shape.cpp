// The ops that read or change a shape.
#include <algorithm>

#include "array/apply.h"
#include "core/error.h"
#include "ops/checks.h"
#include "ops/onnx/families.h"
#include "ops/registry/call.h"
#include "ops/sizes.h"
#include "ops/tensorflow/conventions.h"
#include "primitives/shape/views.h"

namespace nd::onnx {
namespace {

NDArray shape_of(const NDArray& x, int64_t start, std::optional<int64_t> end) {
  if (!x.has_rank()) return NDArray::without_data(DType::kInt64, {kUnknown});
  const auto rank = static_cast<int64_t>(x.ndim());
  const auto place = [&](int64_t axis) {
    return std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
  };
  const int64_t last = place(end.value_or(rank));
  return size_vector(x.shape().first(last).from(std::min(place(start), last)), DType::kInt64);
}

NDArray size_of_all(const NDArray& x) {
  const NDArray size = size_vector({x.has_rank() ? x.size() : kUnknown}, DType::kInt64);
  return size.has_data() ? size.view({}, {}) : NDArray::without_data(DType::kInt64, {});
}

/// A size of 0 copies the input's, unless `allow_zero`.
NDArray reshape_tensor(const NDArray& x, Shape shape, bool allow_zero) {
  for (size_t axis = 0; !allow_zero && axis < shape.size(); ++axis) {
    if (shape[axis] != 0) continue;
    if (x.has_rank() && axis >= x.ndim()) {
      fail(ErrorCode::kShape, "the 0 in ", shape, " copies axis ", axis, ", which ", x.shape(),
           " lacks");
    }
    shape[axis] = x.has_rank() ? x.shape()[axis] : kUnknown;
  }
  return reshape(x.has_rank() ? x : NDArray::without_data(x.dtype(), {kUnknown}), shape);
}

NDArray flatten(const NDArray& x, int64_t axis) {
  if (!x.has_rank()) return NDArray::without_data(x.dtype(), {kUnknown, kUnknown});
  const size_t cut = axis == static_cast<int64_t>(x.ndim()) ? axis : normalize_axis(axis, x.ndim());
  return reshape(x, {element_count(x.shape().first(cut)), element_count(x.shape().from(cut))});
}

/// As in onnxruntime, an empty list of axes is none at all.
NDArray squeeze_axes(const NDArray& x, const std::optional<Dims>& axes) {
  return call("squeeze", {x, axes && !axes->empty() ? axes : std::nullopt});
}

NDArray expand(const NDArray& x, const Shape& shape) {
  return broadcast_to(x, broadcast_shapes(x.shape(), shape));
}

int64_t blocks_in(int64_t size, int64_t block) {
  if (block > 0 && size == kUnknown) return size;
  if (block > 0 && size % block == 0) return size / block;
  fail(ErrorCode::kShape, "cannot divide an axis of ", size, " into blocks of ", block);
}

enum class BlockOrder : uint8_t { kDepthLast, kDepthFirst };

NDArray depth_to_space(const NDArray& x, int64_t block, BlockOrder order) {
  require_rank_of("input", x, 4);
  const int64_t batch = x.dim(0);
  const int64_t depth = blocks_in(blocks_in(x.dim(1), block), block);
  const Shape plane = x.shape().from(2);
  const NDArray blocks =
      order == BlockOrder::kDepthLast
          ? permute(reshape(x, Shape{batch, block, block, depth} + plane), {0, 3, 4, 1, 5, 2})
          : permute(reshape(x, Shape{batch, depth, block, block} + plane), {0, 1, 4, 2, 5, 3});
  return reshape(blocks,
                 {batch, depth, multiply_sizes(plane[0], block), multiply_sizes(plane[1], block)});
}

NDArray space_to_depth(const NDArray& x, int64_t block) {
  require_rank_of("input", x, 4);
  const int64_t rows = blocks_in(x.dim(2), block);
  const int64_t columns = blocks_in(x.dim(3), block);
  const NDArray blocks = reshape(x, x.shape().first(2) + Shape{rows, block, columns, block});
  return reshape(permute(blocks, {0, 3, 5, 1, 2, 4}),
                 {x.dim(0), element_count({block, block, x.dim(1)}), rows, columns});
}

constexpr Op kOps[] = {
    {"onnx.Shape(data: array, *, start: int = 0, end: int?) -> shape: int64", "", bind<shape_of>,
     kAnyRank | kGivesSizes, "shape"},
    {"onnx.Size(data: array) -> size: int64", "", bind<size_of_all>, kAnyRank, "size"},
    {"onnx.Reshape(data: array, shape: shape, *, allowzero: bool = false) -> y: data", "",
     bind<reshape_tensor>, kAnyRank | kMovesElements, "reshape"},
    {"onnx.Flatten(input: array, *, axis: int = 1) -> y: input", "", bind<flatten>, kAnyRank},
    {"onnx.Squeeze(data: array, axes: ints?) -> y: data", "", bind<squeeze_axes>,
     kAnySizes | kMovesElements, "squeeze"},
    {"onnx.Unsqueeze(data: array, axes: ints) -> y: data", "", bind<expand_dims>,
     kAnySizes | kMovesElements, "expand_dims"},
    {"onnx.Tile(input: array, repeats: array) -> y: input", "", bind<tensorflow::tile_each_axis>,
     kAnySizes, "tile"},
    {"onnx._Default(input: array, shape: ints?) -> y: input", "",
     bind_with_infer<tensorflow::with_default, tensorflow::infer_default>, kAnyRank | kVaries},
    {"onnx.Expand(input: array, shape: shape) -> y: input", "", bind<expand>, kAnySizes,
     "broadcast_to"},
    {"onnx.DepthToSpace(input: array, *, blocksize: int, mode: 'DCR'|'CRD' = 'DCR') -> y: input",
     "", bind<depth_to_space>, kAnySizes},
    {"onnx.SpaceToDepth(input: array, *, blocksize: int) -> y: input", "", bind<space_to_depth>,
     kAnySizes},
};

}  // namespace

std::span<const Op> shape_ops() { return kOps; }

}  // namespace nd::onnx
