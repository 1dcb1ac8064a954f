// The ops that read, check or change a shape.
#include <algorithm>

#include "array/elements.h"
#include "core/error.h"
#include "ops/checks.h"
#include "ops/registry/call.h"
#include "ops/sizes.h"
#include "ops/tensorflow/conventions.h"
#include "ops/tensorflow/families.h"
#include "primitives/reinterpret.h"
#include "primitives/shape/views.h"

namespace nd::tensorflow {
namespace {

NDArray shape_of(const NDArray& x, DType dtype) {
  return x.has_rank() ? size_vector(x.shape(), dtype) : NDArray::without_data(dtype, {kUnknown});
}

Arrays shapes_of(const Arrays& inputs, DType dtype) {
  Arrays shapes;
  for (const NDArray& x : inputs) shapes.push_back(shape_of(x, dtype));
  return shapes;
}

NDArray size_of_all(const NDArray& x, DType dtype) {
  const NDArray size = size_vector({x.has_rank() ? x.size() : kUnknown}, dtype);
  return size.has_data() ? size.view({}, {}) : NDArray::without_data(dtype, {});
}

/// Beside a 0, TensorFlow works out the -1 from the sizes that are not 0.
NDArray reshape_tensor(const NDArray& x, Shape shape) {
  if (!x.has_rank()) return reshape(NDArray::without_data(x.dtype(), {kUnknown}), shape);
  int64_t* open = std::ranges::find(shape, -1);
  if (open != shape.end() && shape.contains(0)) {
    const auto product = [](Shape sizes) {
      std::ranges::replace_if(sizes, [](int64_t size) { return size == 0 || size == -1; }, 1);
      return element_count(sizes);
    };
    const int64_t total = product(x.shape());
    const int64_t given = product(shape);
    *open = total == kUnknown || given == kUnknown ? kUnknown : total / given;
  }
  return reshape(x, shape);
}

NDArray squeeze_dims(const NDArray& x, const std::optional<Dims>& axes) {
  if (!axes || axes->empty()) return call("squeeze", {x});
  Dims distinct;
  for (int64_t axis : *axes) {
    const auto place = static_cast<int64_t>(normalize_axis(axis, x.ndim()));
    if (!distinct.contains(place)) distinct.push_back(place);
  }
  return squeeze(x, distinct);
}

NDArray ensure_shape(const NDArray& x, const std::optional<Dims>& declared) {
  if (!declared || !x.has_rank()) return x;
  const Shape shape = with_unknowns(*declared);
  if (shapes_agree(x.shape(), shape)) return x;
  fail(ErrorCode::kShape, "the model expects shape ", shape, ", got ", x.shape());
}

NDArray infer_ensured(const NDArray& x, const std::optional<Dims>& declared) {
  if (!declared) return x;
  ensure_shape(x, declared);
  const Shape shape = with_unknowns(*declared);
  return NDArray::without_data(x.dtype(), x.has_rank() ? merge_shapes(shape, x.shape()) : shape);
}

NDArray broadcast_args(const NDArray& first, const NDArray& second) {
  require_rank_of("s0", first, 1);
  require_rank_of("s1", second, 1);
  if (!first.has_data() || !second.has_data()) {
    const bool known = first.size() != kUnknown && second.size() != kUnknown;
    return NDArray::without_data(first.dtype(),
                                 {known ? std::max(first.size(), second.size()) : kUnknown});
  }
  return size_vector(broadcast_shapes(known_integers(first), known_integers(second)),
                     first.dtype());
}

/// For each of two shapes, the axes over which the gradient of a broadcast result is summed.
Arrays broadcast_gradient_args(const NDArray& first, const NDArray& second) {
  const Shape shapes[] = {known_integers(first), known_integers(second)};
  const size_t rank = broadcast_shapes(shapes[0], shapes[1]).size();
  Arrays results;
  for (const Shape& shape : shapes) {
    const Shape aligned = Shape::filled(rank - shape.size(), 1) + shape;
    Dims axes;
    for (int64_t axis : Dims::iota(rank)) {
      if (aligned[axis] == 1 && shapes[0] != shapes[1]) axes.push_back(axis);
    }
    results.push_back(size_vector(axes, first.dtype()));
  }
  return results;
}

Arrays concat_offsets(int64_t axis, const Arrays& shapes) {
  Arrays offsets;
  int64_t start = 0;
  for (const NDArray& given : shapes) {
    const Shape shape = known_integers(given);
    const size_t along = normalize_axis(axis, shape.size());
    Dims offset = Dims::filled(shape.size(), 0);
    offset[along] = std::exchange(start, add_sizes(start, shape[along]));
    offsets.push_back(size_vector(offset, given.dtype()));
  }
  return offsets;
}

NDArray reverse_flagged(const NDArray& x, const std::vector<double>& flags) {
  if (flags.size() != x.ndim()) {
    fail(ErrorCode::kShape, "expected a flag for each axis of ", x.shape(), ", got ", flags.size());
  }
  Dims axes;
  for (int64_t axis : Dims::iota(x.ndim())) {
    if (flags[axis] != 0) axes.push_back(axis);
  }
  return flip(x, axes);
}

NDArray pad_each_axis(const NDArray& x, const NDArray& paddings, const NDArray& value) {
  require_shape_of("paddings", paddings, {static_cast<int64_t>(x.ndim()), 2});
  if (value) require_rank_of("constant_values", value, 0);
  return call("pad", {x, paddings}, {{"constantValues", value}});
}

constexpr Op kOps[] = {
    {"tf.Shape(input: array, *, out_type: dtype = int32) -> output: out_type", "", bind<shape_of>,
     kAnyRank | kGivesSizes | kComplex, "shape"},
    {"tf.ShapeN(input: arrays, *, out_type: dtype = int32) -> output: out_type...input", "",
     bind<shapes_of>, kAnyRank | kGivesSizes | kComplex},
    {"tf.Size(input: array, *, out_type: dtype = int32) -> output: out_type", "", bind<size_of_all>,
     kAnyRank | kComplex, "size"},
    {"tf.Reshape(tensor: array, shape: shape) -> output: tensor", "", bind<reshape_tensor>,
     kAnyRank | kMovesElements | kComplex, "reshape"},
    {"tf.Squeeze(input: array, *, squeeze_dims: ints?) -> output: input", "", bind<squeeze_dims>,
     kAnySizes | kMovesElements | kComplex, "squeeze"},
    {"tf.EnsureShape(input: array, *, shape: ints?) -> output: input", "",
     bind_with_infer<ensure_shape, infer_ensured>, kAnyRank | kComplex},
    {"tf.BroadcastArgs(s0: array, s1: array) -> r0: s0", "", bind<broadcast_args>, kAnySizes},
    {"tf.BroadcastGradientArgs(s0: array, s1: array) -> r0: s0, r1: s0", "",
     bind<broadcast_gradient_args>},
    {"tf.ConcatOffset(concat_dim: int, shape: arrays) -> offset: shape...shape", "",
     bind<concat_offsets>},
    {"tf.Tile(input: array, multiples: array) -> output: input", "", bind<tile_each_axis>,
     kAnySizes | kComplex, "tile"},
    {"tf.PadV2(input: array, paddings: array, fixed constant_value: array?) -> output: input", "",
     bind<pad_each_axis>, kAnySizes | kComplex, "pad"},
    {"tf.Bitcast(input: array, *, type: dtype) -> output: type", "", bind<reinterpret>, kAnySizes},
    {"tf.Reverse(tensor: array, dims: floats) -> output: tensor", "", bind<reverse_flagged>,
     kAnySizes | kComplex, "flip"},
};

}  // namespace

std::span<const Op> shape_ops() { return kOps; }

}  // namespace nd::tensorflow
